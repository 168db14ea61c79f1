"""Compare the typed fast path with the parser that reads every cell as text."""

import pytest

from gainscope.engine import InputError
from gainscope.engine.reading.delimited import chunks, reader, typed_parser

HEADER = "n,x,word,nullable"
ROWS = [f"{i},{i / 7:.5f},{'ab'[i % 2]},{i % 5 or ''}" for i in range(1500)]


@pytest.fixture
def enable_typed_parser(monkeypatch):
    """Return a function that enables the fast path for small files and records its results."""

    def enable_typed_parser():
        results = []

        def record_result(*args):
            results.append(typed_parser.try_parse_typed(*args))
            return results[-1]

        monkeypatch.setattr(reader, "_MIN_TYPED_PARSE_BYTES", 0)
        monkeypatch.setattr(reader, "try_parse_typed", record_result)
        monkeypatch.setattr(typed_parser, "_MIN_CHUNK_BYTES", 1000)
        monkeypatch.setattr(typed_parser, "_BLOCK_BYTES_PER_COLUMN", 0)
        monkeypatch.setattr(chunks, "CORE_COUNT", 2)
        return results

    return enable_typed_parser


@pytest.fixture
def compare_parsers(read_file, enable_typed_parser):
    """Assert that both parsers give the same table, and return whether the fast path succeeded."""

    def compare_parsers(text, **options):
        expected = read_file(text, **options)
        results = enable_typed_parser()
        actual = read_file(text, **options)
        assert actual.to_dict() == expected.to_dict()
        assert (actual.kinds, actual.notes) == (expected.kinds, expected.notes)
        assert [column.values.dtype for column in actual.columns.values()] == [
            column.values.dtype for column in expected.columns.values()
        ]
        return results[0] is not None

    return compare_parsers


@pytest.mark.parametrize(
    ("row", "is_fast"),
    [
        ("-3,1e-3,c,0", True),
        ("2.5,,,", True),
        (",,,", True),
        ('"4", 1.5 ,"x, ""y""",1', True),
        ("1,1.5,08:30,1", True),
        ('1,1.5,"two\nlines",1', True),
        ("1, 1.5,é,1", True),
        ("", True),
        ("1,1.5,a,1\r1,1.5,a,1", False),
        ("007,1.5,a,1", False),
        ('1,1.5,a,"01"', False),
        ("0x1F,1.5,a,1", False),
        ("9007199254740993,1.5,a,1", False),
        ("1,#DIV/0!,a,1", False),
        ("1,1.5", False),
        ("1,1.5,a,1,", False),
        ('1,1.5,"Heroes" live,1', True),
        ('1,1.5,"open,1\n2,2.5,b,2\n3,3.5,12" single,3', True),
        ('1,1.5,"' + "line\n" * 500 + '",1', False),
    ],
    ids=lambda value: str(value)[:24],
)
def test_irregular_row_after_the_sample(compare_parsers, row, is_fast):
    # The row is off center: a chunk boundary is always at the center, and one inside quotes
    # ends the fast path.
    assert compare_parsers("\n".join([HEADER, *ROWS, row, *ROWS[:1200], ""])) == is_fast


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_chunks_do_not_split_multiline_cells(compare_parsers, newline):
    cell = f'"said ""no""{newline}1,2.5,a,1,b{newline}twice"'
    assert compare_parsers(newline.join([f"{HEADER},note", *(f"{row},{cell}" for row in ROWS), ""]))


@pytest.mark.parametrize("ending", ["", "\r\n", "\r\n\r\n", "\r\nTotal,1.5,,\r\n"])
def test_only_a_footer_ends_the_fast_path(compare_parsers, ending):
    assert compare_parsers("\r\n".join([HEADER, *ROWS]) + ending) == ("Total" not in ending)


def test_zero_padded_codes_in_the_sample_stay_text(compare_parsers):
    rows = (f"{index:05},{row}" for index, row in enumerate(ROWS))
    assert compare_parsers("\n".join([f"zip,{HEADER}", *rows]))


def test_column_cast_to_category_preserves_source_text(compare_parsers):
    assert compare_parsers("\n".join([HEADER, *ROWS, ""]), kinds={"x": "category"})


def test_invalid_utf8_after_the_sample_raises(read_file, enable_typed_parser):
    results = enable_typed_parser()
    content = "\n".join([HEADER, *ROWS, "1,1.5,café,1", ""]).encode("cp1252")
    with pytest.raises(InputError, match="not all UTF-8"):
        read_file(content, encoding="utf-8")
    assert results == [None]
