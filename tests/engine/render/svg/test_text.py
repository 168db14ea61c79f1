import pytest

from gainscope.engine.render.svg.text import estimate_text_width, wrap_name, wrap_text


@pytest.mark.parametrize("text", ["a few short words " * 9, "W" * 99, "名" * 50, "i" * 500])
def test_wrap_text_fits_width_and_ends_in_ellipsis(text):
    lines = wrap_text(text, 150, 13, 3)
    assert len(lines) == 3 and lines[-1].endswith("…")
    assert max(estimate_text_width(line, 13) for line in lines) <= 150


@pytest.mark.parametrize("max_lines", [1, 2])
def test_wrap_name_keeps_prefix_and_suffix(max_lines):
    lines = wrap_name("How satisfied were you with the service in our branch?", 150, 13, max_lines)
    assert len(lines) == max_lines and all(estimate_text_width(line, 13) <= 150 for line in lines)
    assert lines[0].startswith("How") and "…" in lines[-1] and lines[-1].endswith("branch?")
    assert wrap_name("weight", 150, 13, max_lines) == ["weight"]
