"""Builds HTML in which every plain string is escaped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from gainscope.engine.render.svg.builder import format_attributes
from gainscope.engine.render.svg.text import sanitize_text

type Content = str | Iterable[Content] | None

MAX_CODE_LENGTH = 4_000
"""Longer code is omitted: it would dominate the page and disclose many of a column's values."""


class Html(str):
    """Trusted markup, which is not escaped. Never construct it from user input."""


@dataclass(frozen=True)
class Section:
    title: str
    body: Html


def render_tag(name: str, *content: Content, **attributes: object) -> Html:
    """Render an element, as in `render_tag("td", "a < b", class_="number")`."""
    formatted = format_attributes(**attributes)
    attribute_text = "".join(f' {key}="{escape(value)}"' for key, value in formatted.items())
    return Html(f"<{name}{attribute_text}>{join_html(content)}</{name}>")


def join_html(content: Content) -> Html:
    """Concatenate nested `content`, escaping the strings that are not `Html`."""
    if content is None or isinstance(content, Html):
        return Html(content or "")
    if isinstance(content, str):
        return Html("\n".join(escape(sanitize_text(line)) for line in content.split("\n")))
    return Html("".join(map(join_html, content)))


def render_table(
    headings: Sequence[str], rows: Iterable[Sequence[Content]], is_numeric: Sequence[bool]
) -> Html:
    """Render a scrollable table, right-aligning the columns where `is_numeric` is True."""
    classes = ["number" if flag else None for flag in is_numeric]

    def render_row(cell_tag: str, cells: Sequence[Content]) -> Html:
        pairs = zip(cells, classes, strict=True)
        return render_tag("tr", (render_tag(cell_tag, cell, class_=name) for cell, name in pairs))

    head = render_tag("thead", render_row("th", headings))
    body = render_tag("tbody", (render_row("td", cells) for cells in rows))
    return render_tag("div", render_tag("table", head, body), class_="scroll")


def render_collapsed_code(summary: str, code: str) -> Html:
    return render_tag("details", render_tag("summary", summary), render_tag("pre", code))
