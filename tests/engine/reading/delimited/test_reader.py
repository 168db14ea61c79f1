import csv
import subprocess
import sys

import pandas as pd
import pytest

from gainscope.engine import InputError

ROWS = [("ant", 1.5, 10), ("bee", 2.5, 20), ("ant", 3.5, 30), ("bee", 4.5, 40)]
EXPECTED = dict(zip(("kind", "size", "count"), map(list, zip(*ROWS, strict=True)), strict=True))
HEADER = "kind,size,count\n"
BODY = "".join(f"{kind},{size},{count}\n" for kind, size, count in ROWS)
PLAIN = HEADER + BODY


@pytest.mark.parametrize(
    "text",
    [
        *(PLAIN.replace(",", separator) for separator in (",", ";", "\t", "|", " ", "   ", ", ")),
        *(
            PLAIN.replace("\n", end)
            for end in ("\r\n", "\r", ",\n", ",,\n", "\n\n", "\n,,\n", "\n \n")
        ),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.rstrip(),
        "\ufeff" + PLAIN,
        "\n\n" + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";"),
        "".join(f",{line}\n" for line in PLAIN.splitlines()),
        HEADER + BODY.replace("\n", ",\n"),
        " kind , size , count \n" + BODY,
    ],
)
def test_separators_line_endings_and_padding(read_file, text):
    assert read_file(text).to_dict() == EXPECTED


@pytest.mark.parametrize(
    "preamble",
    ["Insects\n", "Insects,,\n,,\n", "# a comment, with a comma\n# another\n",
     '"Source","Survey"\n\n"Updated","2018-01-25"\n\n', "Exported,2024-01-01,\n", ",Measures,\n"],
)  # fmt: skip
def test_titles_are_skipped_with_a_note(read_file, preamble):
    table = read_file(preamble + PLAIN)
    assert table.to_dict() == EXPECTED
    assert "above the table" in table.notes


@pytest.mark.parametrize(
    "footer",
    [
        "Total,12,100\n",
        "Gesamtergebnis,12,100\n",
        "\nSource: a survey\n",
        "* estimated,,\nTotal,,100\n",
        "(4 rows)",
    ],
)
def test_footers_are_skipped_with_a_note(read_file, footer):
    table = read_file(PLAIN + footer)
    assert table.to_dict() == EXPECTED
    assert "below the table" in table.notes
    assert read_file(PLAIN + footer, footer_rows=0).row_count > len(ROWS)


def test_numpy_comment_header_is_detected(read_file):
    assert read_file("# x y\n1.0 2.0\n3.0 4.0\n").to_dict() == {"x": [1, 3], "y": [2, 4]}


def test_ambiguous_last_row_is_data(read_file):
    assert read_file(PLAIN + "Average,3,25\n").row_count == 5
    assert read_file("q,a\nWhy: this,\nWhat: that,x\nNote: it,\n").row_count == 3
    assert read_file(PLAIN + "wasp,,\n")["kind"][-1] == "wasp"


@pytest.mark.parametrize(
    "text",
    [BODY, "ant,,\n" + BODY, ",,5\n" + BODY, "1,2,3\n2,5,1\n3,1,7\n", "ant,x\nbee,y\nant,y\n"],
)
def test_headerless_file_gets_numbered_columns(read_file, text):
    table = read_file(text)
    assert (table.names[0], table.row_count) == ("column 1", text.count("\n"))
    assert "--header-rows" in table.notes


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("kind,2019,2020\n", ["kind", "2019", "2020"]),
        ("0,1,2\n", ["0", "1", "2"]),
        ("kind,2024-01-31,2024-02-29\n", ["kind", "2024-01-31", "2024-02-29"]),
        (",size,count\n", ["column 1", "size", "count"]),
        ("size,count\n", ["column 1", "size", "count"]),
        ("x,x,x (2)\n", ["x", "x (3)", "x (2)"]),
        ("kind,size,count\n,mm,n\n", ["kind", "size mm", "count n"]),
        ("kind,size,size\n,min,max\n", ["kind", "size min", "size max"]),
        (",size,\nkind,x,x\n", ["kind", "size x", "size x (2)"]),
        ('a.b,"in|out","mass\n[kg]"\n', ["a.b", "in|out", "mass [kg]"]),
    ],
)
def test_header_variants_give_expected_names(read_file, header, names):
    table = read_file(header + BODY)
    assert (table.names, table.row_count) == (names, len(ROWS))


def test_numeric_second_header_row_is_joined(read_file):
    table = read_file(
        "name,wind,wind\nheight,10,80\n" + "2010-01-01,5.3,7.8\n2010-01-02,5.4,7.9\n" * 2
    )
    assert (table.names, table.row_count) == (["name height", "wind 10", "wind 80"], 4)


def test_first_row_with_missing_or_invalid_cells_is_data(read_file):
    assert read_file(HEADER + "wasp,NA,NA\n" + BODY).row_count == 5
    assert read_file("name,x\nann,pending\n" + "bob,1\ncy,2\n").row_count == 3


def test_options_override_the_layout(read_file):
    table = read_file(
        "1;2\n3;4\n5;6\n7;8\n", skip_rows=1, header_rows=1, footer_rows=1, separator=";"
    )
    assert table.to_dict() == {"3": [5], "4": [6]}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('"x"\n2\n\n3\n', [2, None, 3]),
        ("x\n1,5\n2,5\n", [1.5, 2.5]),
        ("x\nAnn Lee\nBo Chan\n", ["Ann Lee", "Bo Chan"]),
        ("x\n2024-01-31 10:00:00\n", ["2024-01-31 10:00:00"]),
    ],
)
def test_single_column_is_not_split(read_file, text, values):
    assert read_file(text).to_dict() == {"x": values}


def test_whitespace_separator_supports_quoted_cells(read_file):
    table = read_file('18.0   8   130.0\t"chevy malibu"\n15.0   8   ?    \t"buick, 320"\n')
    assert list(table.to_dict().values()) == [
        [18, 15],
        [8, 8],
        [130, None],
        ["chevy malibu", "buick, 320"],
    ]


def test_quoted_cell_may_follow_a_space(read_file):
    assert read_file('a, b\n1, "x, y"\n2, "z"\n')["b"] == ["x, y", "z"]


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    "titles",
    [
        ['"Weird Al', "plain", '12" single', "x"],
        ['"Heroes" live', "plain"],
        [*["plain"] * 600, '"Heroes" live'],
        ["plain", '"open to the end', "x"],
        [*["plain"] * 500, '"Weird Al', "plain", '12" single'],
    ],
    ids=len,
)
def test_stray_quotes_are_text_and_merge_no_rows(read_file, separator, titles):
    rows = [("id", "title", "n"), *((i, title, -i) for i, title in enumerate(titles))]
    table = read_file("".join(separator.join(map(str, row)) + "\n" for row in rows))
    assert (table["title"], table["n"]) == (titles, [-i for i in range(len(titles))])
    assert "Stray quotation marks in 1 row" in table.notes


def test_quote_repair_preserves_valid_quoted_cells(read_file):
    table = read_file('a,b,c\n"x,y\nz,w",1,"p ""q"""\n"said "hi" twice",2,"r,s"\n')
    assert table.to_dict() == {
        "a": ["x,y\nz,w", 'said "hi" twice'],
        "b": [1, 2],
        "c": ['p "q"', "r,s"],
    }


def test_blank_cell_in_aligned_columns_keeps_its_column(read_file):
    table = read_file("name   age  score\nAnn    30   1.5\nBob         2.5\nCy     40   3.5\n")
    assert (table["age"], table["score"]) == ([30, None, 40], [1.5, 2.5, 3.5])
    rows = "".join(f"{i:<5} {'' if i == 3 else i % 7:<5} {i}\n" for i in range(1200))
    assert read_file("id    x     y\n" + rows)["y"] == list(range(1200))
    assert "fewer cells" in read_file("a b c\n1 2 3\n44 5\n666 7 8\n9 10 11\n").notes


@pytest.mark.parametrize(
    "preamble",
    ["Station,Berlin,DE\nElevation,34,m\n\n", "lat,lon,height,zone\n52.5,13.4,38,1\n\n",
     "# exported 2024-01-01, by hand, v2\n# units: none, mm, n\n"],
)  # fmt: skip
def test_full_width_preamble_is_not_the_header(read_file, preamble):
    table = read_file(preamble + HEADER + BODY * 3)
    assert (table.names, table.row_count) == (list(EXPECTED), 12)
    assert "Skipped 2 rows above the table" in table.notes


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "----,----,-----\n" + BODY,
        HEADER.replace(",", " | ") + "-----+------+------\n" + BODY.replace(",", " | "),
        "".join(f"|{x}|\n" for x in (HEADER + ":--,--:,--:\n" + BODY).replace(",", "|").split()),
    ],
)
def test_rule_below_the_header_is_skipped(read_file, text):
    assert read_file(text).to_dict() == EXPECTED


@pytest.mark.parametrize("header", ["Name,Score\nAnn,1\n\n", "#Name,Score\n"])
def test_text_row_within_data_is_not_a_header(read_file, header):
    table = read_file(header + "Bob,absent\n" + "".join(f"Cy {i},{i}\n" for i in range(20)))
    assert table.names == header.split("\n")[0].split(",") and "Bob" in table[table.names[0]]


def test_qualtrics_key_row_is_skipped(read_file):
    keys = ",".join(f'"{{""ImportId"":""QID{i}""}}"' for i in range(3))
    table = read_file(f"Q1,Q2,Q3\n{HEADER}{keys}\n{BODY}")
    assert (table.names, table.row_count) == (["Q1 kind", "Q2 size", "Q3 count"], 4)


def test_pandas_multi_index_and_series_headers(read_file):
    frame = pd.DataFrame(EXPECTED)
    table = read_file(frame.groupby("kind")[["size"]].agg(["min", "max"]).to_csv())
    assert table.to_dict() == {
        "kind": ["ant", "bee"],
        "size min": [1.5, 2.5],
        "size max": [3.5, 4.5],
    }
    assert read_file(pd.Series(EXPECTED["size"]).to_csv())["0"] == EXPECTED["size"]


def test_censored_first_row_is_data(read_file):
    table = read_file(
        "sample,lead,zinc\nS0,<0.5,<0.1\n" + "".join(f"S{i},{i},{i}\n" for i in range(1, 30))
    )
    assert (table.names, table.row_count) == (["sample", "lead", "zinc"], 30)


def test_repeated_header_and_short_rows_are_read(read_file):
    table = read_file(PLAIN + HEADER + "ant,1\n" + BODY)
    assert table["count"] == [10, 20, 30, 40, None, 10, 20, 30, 40]
    assert "1 repeat of the header" in table.notes


def test_irregular_row_after_the_sample_is_read(read_file):
    table = read_file((HEADER + BODY * 20_000 + "Zürich,1.5,007,\n").encode("utf-8"))
    assert (table.row_count, table["kind"][-1], table["count"][-1]) == (80_001, "Zürich", "007")


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        *(
            (name, "Zürich São Köln")
            for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")
        ),
        ("cp1251", "Москва Новосибирск Екатеринбург"),
        ("shift_jis", "東京都の新宿区です 大阪府にあります 北海道の札幌市から"),
        ("gb18030", "北京市 上海市 广州市"),
    ],
)
def test_encoding_is_detected_or_specified(read_file, encoding, cities):
    text = "city,n\n" + "".join(f"{city},{i}\n" for i, city in enumerate(cities.split() * 10))
    assert read_file(text.encode(encoding))["city"][:3] == cities.split()
    assert read_file(text.encode(encoding), encoding=encoding)["city"][:3] == cities.split()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (" \n\n", {}, "no rows"),
        (",,\n,,\n", {}, "no rows"),
        (HEADER, {}, "names but no rows"),
        (PLAIN + "bee,4", {}, "cut off"),
        (PLAIN + 'bee,4,"5', {}, "never closed"),
        (HEADER + '"ant, red,1,2\n' + BODY, {}, "never closed, in '\"ant, red"),
        (PLAIN + "big, red ant,1,2\n" + BODY, {}, "Row 5 has more cells"),
        (PLAIN + "," * 500 + "\n" + BODY, {}, "501 cells"),
        (bytes(range(256)) * 9, {}, "binary"),
        ("<!DOCTYPE html><p>Not found", {}, "web page"),
        ("a,b\né,1\n".encode("cp1252"), {"encoding": "utf-8"}, "--encoding"),
        (PLAIN, {"encoding": "klingon"}, "no text encoding"),
        (PLAIN, {"separator": "::"}, "one character"),
        (PLAIN, {"skip_rows": 9}, "no rows below"),
        (PLAIN, {"header_rows": 9}, "no rows"),
        (PLAIN, {"footer_rows": 9}, "no rows"),
        (PLAIN, {"sheet": "a"}, "no sheets"),
    ],
)
def test_invalid_file_raises_with_the_cause(read_file, content, options, message):
    with pytest.raises(InputError, match=message):
        read_file(content, **options)


def test_padded_file_skips_blank_lines_and_keeps_quoted_whitespace(read_file):
    table = read_file('x  y\n1\t"a\tb \n c"\n\n  \n2  ""\n3  c\n', separator="spaces")
    assert (table.to_dict(), table.row_count) == (
        {"x": [1, 2, 3], "y": ["a\tb \n c", None, "c"]},
        3,
    )


@pytest.mark.parametrize("separator", [", ", "  "])
def test_unclosed_quote_in_a_padded_file_raises(read_file, separator):
    rows = [["x", "y"], *([str(index), '"a"'] for index in range(500)), ["1", '"b'], ["2", "c"]]
    with pytest.raises(InputError, match="never closed"):
        read_file("".join(separator.join(row) + "\n" for row in rows))


@pytest.mark.parametrize("separator", [",", ", "])
def test_cell_over_the_csv_field_limit_is_read_and_the_limit_is_restored(read_file, separator):
    limit = csv.field_size_limit()
    cell = "x" * (limit + 1)
    assert read_file(f'a,b\n1{separator}"{cell}"\n2,y\n')["b"] == [cell, "y"]
    assert csv.field_size_limit() == limit


@pytest.mark.slow
def test_import_does_not_change_the_csv_field_limit():
    program = (
        "import csv; limit = csv.field_size_limit(); import gainscope.engine; "
        "assert csv.field_size_limit() == limit"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
