import json
from pathlib import Path

import pytest

from gainscope.engine.core import formatting
from gainscope.engine.core.formatting import truncate_distinct

# The browser's formatting functions are tested on the same file.
VECTORS = json.loads((Path(__file__).parents[2] / "format_vectors.json").read_text("utf-8"))


@pytest.mark.parametrize(
    ("function_name", "args", "expected"),
    [(name, case["args"], case["expected"]) for name, cases in VECTORS.items() for case in cases],
)
def test_output_matches_shared_vector(function_name, args, expected):
    assert getattr(formatting, function_name)(*args) == expected


def test_truncate_distinct_elides_common_prefixes():
    texts = [
        "Strongly prefers the first offer",
        "Strongly prefers the fifth offer",
        "No view at all",
    ]
    assert truncate_distinct(texts, 12) == ["…first offer", "…fifth offer", "No view at …"]
    assert truncate_distinct(["x" * 30 + "1", "x" * 30 + "2"], 8) == ["…xxxx1", "…xxxx2"]


def test_truncate_distinct_keeps_prefixes_if_elision_is_ambiguous():
    texts = [f"{verb} the offer {suffix}" for verb in ("Likes", "Hates") for suffix in "AB"]
    assert truncate_distinct(texts, 8) == ["Likes t…"] * 2 + ["Hates t…"] * 2
