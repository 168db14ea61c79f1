"""The rankings of `cars`: attribute, score and split point, best first."""

USA = [
    ("origin", 1, None),
    ("displacement", 0.437434, 190.5),
    ("cylinders", 0.328253, 5.5),
    ("weight", 0.271187, 2981.5),
    ("mpg", 0.242316, 21.05),
    ("horsepower", 0.222810, 78.5),
    ("acceleration", 0.115150, 13.45),
    ("year", 0.034836, 79.5),
    ("name", 0, None),
]
RECENT = [
    ("year", 1, 79.5),
    ("mpg", 0.223419, 26.2),
    ("displacement", 0.120135, 182),
    ("horsepower", 0.113430, 92.5),
    ("cylinders", 0.111381, 7),
    ("weight", 0.107203, 3065),
    ("origin", 0.060128, None),
    ("acceleration", 0.042125, 14.15),
    ("name", 0, None),
]
CARS_RANKINGS = [
    ("origin = 'USA'", 245, USA, {"year", "name"}),
    ("year >= 80", 85, RECENT, {"name"}),
]
"""A condition, its rows, its ranking, and the columns that are no better than chance."""
