"""Read unmodified public datasets."""

import pytest

from gainscope.engine import read_table
from gainscope.engine.ranking import rank

SHAPES = {
    "classic/auto-mpg.data": (398, 9),
    "classic/wdbc.data": (569, 32),
    "classic/cal_housing.data": (20_640, 9),
    "weka/contact-lenses.arff": (24, 5),
    "weka/credit-g.arff": (1000, 21),
    "weka/soybean.arff": (683, 36),
    "weka/vote.arff": (435, 17),
    "weka/weather.nominal.arff": (14, 5),
    "wild/titanic.csv": (891, 12),
    "wild/penguins.csv": (344, 8),
    "wild/adult.data": (32_561, 15),
    "wild/AmesHousing.txt": (2930, 82),
    "wild/Khan_xtrain.csv": (63, 2308),
    "wild/Khan_ytrain.csv": (63, 1),
    "wild/AirQualityUCI.csv": (9357, 15),
    "wild/worldbank_fertility.csv": (264, 62),
    "wild/special_elections.csv": (200, 7),
    "wild/pollster_ratings_2019.csv": (430, 25),
    "wild/readxl_datasets.xlsx": (32, 11),
    "wild/zipcodes.csv": (42_049, 6),
    "wild/pv_power_dst.parquet": (95_232, 2),
    "wild/wind_weather_tz.csv": (8760, 7),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shape_matches_the_publisher(read_file, public_data_directory, name):
    table = read_file(public_data_directory / name)
    assert (table.row_count, len(table.names)) == SHAPES[name]


@pytest.mark.parametrize(
    ("name", "column", "kind", "value", "count"),
    [
        ("classic/auto-mpg.data", "column 4", "number", None, 6),
        ("classic/auto-mpg.data", "column 9", "label", "ford pinto", 6),
        ("wild/titanic.csv", "Age", "number", None, 177),
        ("wild/titanic.csv", "Name", "label", None, 0),
        ("wild/penguins.csv", "body_mass_g", "number", None, 2),
        ("wild/penguins.csv", "year", "number", 2007, 110),
        ("wild/adult.data", "column 2", "category", None, 1836),
        ("wild/AmesHousing.txt", "Lot Frontage", "number", None, 490),
        ("wild/AmesHousing.txt", "Mas Vnr Type", "category", "None", 1752),
        ("wild/AirQualityUCI.csv", "Date", "time", "2004-03-10 00:00:00", 6),
        ("wild/AirQualityUCI.csv", "AH", "number", -200, 366),
        ("wild/worldbank_fertility.csv", "2017", "number", None, 264),
        ("wild/special_elections.csv", "Median Household Income", "number", 65_548, 1),
        ("wild/special_elections.csv", "Date", "time", "2018-03-27 00:00:00", 1),
        ("wild/pv_power_dst.parquet", "ac_power_2", "number", None, 2904),
        (
            "wild/wind_weather_tz.csv",
            "variable_name height",
            "time",
            "2009-12-31 23:00:00+00:00",
            1,
        ),
    ],
)
def test_column_kind_and_value_count(
    read_file, public_data_directory, name, column, kind, value, count
):
    table = read_file(public_data_directory / name)
    assert (table.columns[column].kind, table[column].count(value)) == (kind, count)


def test_zip_codes_keep_leading_zeros(read_file, public_data_directory):
    assert (
        sum(
            code[0] == "0"
            for code in read_file(public_data_directory / "wild/zipcodes.csv")["zip_code"]
        )
        == 3256
    )


def test_sheet_option_selects_each_sheet(read_file, public_data_directory):
    path = public_data_directory / "wild/readxl_datasets.xlsx"
    assert [read_file(path, sheet=sheet).row_count for sheet in ("chickwts", "quakes")] == [
        71,
        1000,
    ]


def test_sex_ranks_first_for_titanic_survival(public_data_directory):
    ranking = rank(read_table(public_data_directory / "wild/titanic.csv"), "Survived = 1")
    assert ranking.best(1)[0].name == "Sex"
