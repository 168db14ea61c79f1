"""The choice among candidate layouts, second tables and subtotals."""

import pytest

from gainscope.engine.core.notes import get_layout_preview
from gainscope.engine.reading import read_columns
from tests.engine.reading.writers import build_workbook

HEADER = "id,size,kind\n"
NAMES = ["id", "size", "kind"]


def format_rows(template, count):
    return "".join(template.format(i=i, x=i + 0.5, k="ab"[i % 2]) + "\n" for i in range(count))


BODY = format_rows("{i},{x},{k}", 30)


@pytest.mark.parametrize(
    "preamble",
    [
        "Scan,Run on Monday, 3 May,by hand\n",
        "Scan of Monday, 3 May 2024, lab 2\n",
        "Station,Latitude,Longitude\nmodel,51.5,7.25\n\n",
        'Account:,Current\nBalance,"1,200.50"\n\nHistory\n',
        format_rows("key{i},{i}", 30),
        format_rows("key{i},{i},", 30) + ",,\n",
        format_rows("# remark {i}; with, marks", 600),
    ],
    ids=len,
)
def test_preamble_is_skipped(read_file, preamble):
    table = read_file(preamble + HEADER + BODY)
    assert (table.names, table["id"]) == (NAMES, list(range(30)))


def test_metadata_of_the_same_width_is_skipped(read_file):
    text = "Site,Lat,Lon,Height\nhill,1.5,2.5,3\nYear,Hour,Sun,Wind\n"
    table = read_file(text + format_rows("2020,{i},{x},{x}", 30))
    assert (table.names, table.row_count) == (["Year", "Hour", "Sun", "Wind"], 30)


def test_last_comment_may_be_the_header(read_file):
    table = read_file(format_rows("# remark {i}: a b c", 50) + "# period;a;b\np;1.5;2\nq;2.5;3\n")
    assert table.to_dict() == {"period": ["p", "q"], "a": [1.5, 2.5], "b": [2, 3]}


@pytest.mark.parametrize(
    ("extra_rows", "names"),
    [
        ("-,-,\n", NAMES),
        ("continuous,continuous,discrete\n,,class\n", NAMES),
        ("<int>,<dbl>,<chr>\n", NAMES),
        ("n,mm,\n,north,\n", ["id n", "size mm north", "kind"]),
    ],
)
def test_rows_below_the_names_belong_to_the_header(read_file, extra_rows, names):
    table = read_file(HEADER + extra_rows + BODY)
    assert (table.names, table.row_count, table.kinds[:2]) == (names, 30, ["number"] * 2)


@pytest.mark.parametrize(
    "first_rows", [format_rows("{i},,", 12), "1,absent,a\n", "1,2.5,a\n2,3.5,b\nx,y,z\n"]
)
def test_irregular_first_rows_are_data(read_file, first_rows):
    table = read_file(HEADER + first_rows + BODY)
    assert (table.names, table.row_count) == (NAMES, 30 + first_rows.count("\n"))


@pytest.mark.parametrize("separators", [",", ",,"])
@pytest.mark.parametrize("remark_rows", [{3}, set(range(1, 28))])
def test_remarks_after_trailing_separators_shift_no_name(read_file, separators, remark_rows):
    rows = (f"2024-01-{i + 1:02},{i}{separators}{'ok' * (i in remark_rows)}\n" for i in range(28))
    table = read_file("day,temp\n" + "".join(rows))
    assert (table.kinds[0], table["temp"]) == ("time", list(range(28)))


def test_continuation_lines_do_not_hide_the_separator(read_file):
    body = format_rows("2024-01-13;CARD;{x};\n;shop {i}\n;more", 6)
    table = read_file("Account;123\n\nDate;Text;Out;In\n" + body)
    assert (table.names, table["Out"][:4]) == (
        ["Date", "Text", "Out", "In"],
        [0.5, None, None, 1.5],
    )


@pytest.mark.parametrize("repeat_count", [1, 30])
@pytest.mark.parametrize(
    ("prefix", "header", "row"),
    [("", "id,x,y,z", "{i},{x},{x},{x}"), ("\nCosts\n", "item,cost", "{k},{x}")],
)
def test_second_table_is_named_and_can_be_read(read_file, repeat_count, prefix, header, row):
    text = HEADER + BODY * repeat_count + f"{prefix}{header}\n" + format_rows(row, 40)
    skip_count = 1 + 30 * repeat_count + prefix.count("\n")
    first = read_file(text)
    assert (first.names, first.row_count) == (NAMES, 30 * repeat_count)
    assert f"'{header.replace(',', ', ')}', of 40 rows" in first.notes
    assert f"--skip-rows {skip_count}." in first.notes
    second = read_file(text, skip_rows=skip_count)
    assert (second.names, second.row_count) == (header.split(","), 40)


@pytest.mark.parametrize("label", ["Total,", "North Total,", "North,Subtotal"])
def test_subtotals_are_skipped(read_file, label):
    block = format_rows("North,item {i},{i}", 5) + f"{label},10\n"
    text = "region,item,cost\n" + block * 3 + "Grand Total,,30\n"
    assert read_file(text)["cost"] == [0, 1, 2, 3, 4] * 3
    assert read_file(text, footer_rows=0).row_count == 19


@pytest.mark.parametrize(
    "text",
    ["firm,n\nA,1\nTotal,7\nB,2\nC,9\n", "sex,year,n\n" + "M,2000,1\nF,2000,2\nTotal,2000,3\n" * 3],
)
def test_total_that_is_not_a_sum_of_rows_is_data(read_file, text):
    assert read_file(text).row_count == text.count("\n") - 1


@pytest.mark.parametrize("is_workbook", [False, True])
def test_preview_has_the_skip_count_of_each_row(tmp_path, read_file, is_workbook):
    rows = [[], ["Survey", "Spring"], ["wave", "signal"], *([i, i + 0.5] for i in range(20))]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    path = tmp_path / "table"
    path.write_bytes(build_workbook(first=rows) if is_workbook else text.encode())
    preview = get_layout_preview(read_columns(path).notes)
    assert preview.is_uncertain
    assert preview.rows[:3] == ((1, tuple(rows[1])), (2, tuple(rows[2])), (3, ("0", "0.5")))
    assert read_file(path, skip_rows=2, header_rows=1).names == rows[2]


def test_ordinary_file_has_no_notes(read_file):
    assert read_file(HEADER + BODY).notes == ""
