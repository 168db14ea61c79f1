"""Builds SVG as an ElementTree, which escapes all text and attribute values.

Styles are presentation attributes, so a drawing needs no style sheet, script or font file.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.style import FONT_FAMILY, TEXT_COLOR
from gainscope.engine.render.svg.text import sanitize_text


def create_svg(label: str, role: Literal["img", "group"] = "group") -> Element:
    """Return a root element with the accessible name `label`.

    Screen readers can navigate inside a `group`, but treat an `img` as one object.
    """
    root = Element("svg", xmlns="http://www.w3.org/2000/svg")
    set_attributes(root, font_family=FONT_FAMILY, fill=TEXT_COLOR, role=role, aria_label=label)
    return root


def serialize_svg(
    root: Element, width: float, height: float, *, margin: int = 0, is_opaque: bool = False
) -> str:
    """Size `root` for content from (0, 0) to (`width`, `height`), and return its markup.

    This inserts a background, which is white if `is_opaque`, so call it once per root.
    """
    canvas = Box(-margin, -margin, round(width) + 2 * margin, round(height) + 2 * margin)
    background = add_rect(Element("g"), canvas, fill="#fff" if is_opaque else "none")
    root.insert(0, background)
    view_box = " ".join(map(str, canvas))
    set_attributes(root, viewBox=view_box, width=canvas.width, height=canvas.height)
    return tostring(root, encoding="unicode")


def add_element(parent: Element, tag: str, **attributes: object) -> Element:
    element = SubElement(parent, tag)
    set_attributes(element, **attributes)
    return element


def add_rect(parent: Element, box: Box, **attributes: object) -> Element:
    return add_element(
        parent, "rect", x=box.left, y=box.top, width=box.width, height=box.height, **attributes
    )


def add_text(parent: Element, text: str, x: float, y: float, **attributes: object) -> Element:
    """Add one line of text with its baseline at `y`."""
    element = add_element(parent, "text", x=x, y=y, **attributes)
    element.text = sanitize_text(text)
    return element


def add_tooltip(parent: Element, *lines: str) -> None:
    SubElement(parent, "title").text = "\n".join(map(sanitize_text, lines))


def set_attributes(element: Element, **attributes: object) -> None:
    element.attrib.update(format_attributes(**attributes))


def format_attributes(**attributes: object) -> dict[str, str]:
    """Convert keywords to unescaped markup attributes.

    `class_` becomes `class`, and `font_size` becomes `font-size`. Floats are rounded to two
    decimals, and None is omitted.
    """
    return {
        keyword.strip("_").replace("_", "-"): (
            f"{value:.2f}".rstrip("0").rstrip(".")
            if isinstance(value, float)
            else sanitize_text(str(value))
        )
        for keyword, value in attributes.items()
        if value is not None
    }


def format_polyline(xs: Iterable[float], ys: Iterable[float]) -> str:
    """Return path data for straight segments through the points."""
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))


def format_translation(x: float, y: float) -> str:
    return f"translate({x:.1f} {y:.1f})"
