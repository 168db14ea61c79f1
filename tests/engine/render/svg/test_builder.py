from xml.etree import ElementTree

from gainscope.engine.render.svg.axes import AxisLabels, AxisStyle, draw_axes
from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import (
    add_text,
    add_tooltip,
    create_svg,
    format_attributes,
    serialize_svg,
)
from gainscope.engine.render.svg.legends import draw_swatches


def test_keywords_become_attributes():
    attributes = format_attributes(class_="a", font_size=10.0, x=1 / 3, y=100, fill=None)
    assert attributes == {"class": "a", "font-size": "10", "x": "0.33", "y": "100"}


def test_markup_and_control_characters_stay_text():
    text = '</svg>"\x00'
    root = create_svg(text)
    add_tooltip(add_text(root, text, 0, 0), text, "second line")
    parsed = ElementTree.fromstring(serialize_svg(root, 100, 50, margin=5))
    expected = '</svg>"\ufffd'
    assert parsed.get("aria-label") == parsed.find("{*}text").text == expected
    assert parsed.find(".//{*}title").text == f"{expected}\nsecond line"
    assert parsed.get("viewBox") == "-5 -5 110 60"


def test_axes_omit_overlapping_and_out_of_range_labels():
    ticks = [(0.5, "first"), (0.52, "overlapping"), (0.1, "clear"), (1.2, "outside")]
    root = create_svg("Axes")
    x, y = AxisLabels("x", ticks, 70), AxisLabels("y", ticks, 70)
    draw_axes(root, Box(80, 0, 200, 100), x, y, 80, AxisStyle(10, 12, 4, 0, 26, "#eee"))
    assert [text.text for text in root.iter("text")] == ["first", "clear"] * 2 + ["x", "y"]


def test_swatches_wrap_at_width():
    root = create_svg("Legend")
    bottom = draw_swatches(root, [("a label", "#000")] * 3, 0, 10, 140)
    baselines = [float(text.get("y")) for text in root.iter("text")]
    assert baselines[0] == baselines[1] < baselines[2] < bottom
