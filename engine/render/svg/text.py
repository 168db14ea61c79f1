"""Text measurement, wrapping and truncation, without access to font metrics."""

from __future__ import annotations

import re
import unicodedata

_UNSAFE_CHARACTER = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_BREAK_OPPORTUNITY = re.compile(r"(?<=[ _/])|(?<=\w-)(?=\D)")
_WIDTH_CLASSES = {" iIjl.,:;'!|": 0.29, "frt()[]/1": 0.4, "-": 0.47, "mwMW%@…": 0.93}
_CHARACTER_WIDTHS = {char: width for chars, width in _WIDTH_CLASSES.items() for char in chars}
_REGULAR_WEIGHT_FACTOR = 1.06
"""How much wider a semibold face is than a regular one."""


def sanitize_text(text: str) -> str:
    """Replace control characters, bidirectional overrides and code points that XML forbids."""
    return _UNSAFE_CHARACTER.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def estimate_text_width(text: str, font_size: float) -> float:
    """Return a conservative width in a semibold sans-serif face, as the viewer picks the font."""
    return font_size * sum(map(_get_character_width, text))


def get_centered_baseline(center_y: float, font_size: float) -> float:
    """Return the baseline at which a line of text is vertically centered on `center_y`."""
    return center_y + round(0.35 * font_size, 1)


def wrap_text(text: str, max_width: float, font_size: float, max_lines: int) -> list[str]:
    """Wrap `text` to `max_width`. If it exceeds `max_lines`, the last line ends in an ellipsis."""

    def measure_width(line: str) -> float:
        return estimate_text_width(line, font_size)

    max_length = int(4 * max_lines * max_width / font_size)
    lines = [""]
    for word in _BREAK_OPPORTUNITY.split(sanitize_text(text[:max_length])):
        word_width = measure_width(word.rstrip())
        needs_new_line = word_width <= max_width < measure_width(lines[-1]) + word_width
        if lines[-1] and len(lines) < max_lines and needs_new_line:
            lines.append("")
        for char in word:
            if char != " " and measure_width(lines[-1] + char) > max_width:
                lines.append("")
            lines[-1] += char
    if len(lines) > max_lines:
        last_line = lines[max_lines - 1].rstrip()
        while last_line and measure_width(last_line + "…") > max_width:
            last_line = last_line[:-1]
        lines[max_lines - 1] = last_line + "…"
    return [line.strip() for line in lines[:max_lines]]


def wrap_name(name: str, max_width: float, font_size: float, max_lines: int) -> list[str]:
    """Wrap like `wrap_text`, but elide the middle: long names often differ only at the end."""
    *lines, last_line = wrap_text(name, max_width, font_size, max_lines)
    if not last_line.endswith("…"):
        return [*lines, last_line]
    max_suffix_width = 0.95 * max_width if lines else 0.65 * max_width
    suffix = sanitize_text(name[-int(4 * max_width / font_size) - 1 :])
    while suffix and estimate_text_width("…" + suffix, font_size) > max_suffix_width:
        suffix = suffix[1:]
    prefix = last_line[:-1]
    while prefix and estimate_text_width(f"{prefix}…{suffix}", font_size) > max_width:
        prefix = prefix[:-1]
    return [*lines, f"{prefix.rstrip()}…{suffix.lstrip()}"]


def truncate_label(text: str, max_width: float, font_size: float) -> str:
    """Fit `text` on one line in a regular-weight face, eliding the middle."""
    return wrap_name(text, _REGULAR_WEIGHT_FACTOR * max_width, font_size, 1)[0]


def _get_character_width(char: str) -> float:
    """Return the width in em."""
    if unicodedata.east_asian_width(char) in "WF":
        return 1.1
    return _CHARACTER_WIDTHS.get(char, 0.6 if char.islower() else 0.72 if char.isupper() else 0.65)
