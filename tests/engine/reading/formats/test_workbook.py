import io

import openpyxl
import pandas as pd
import pytest

from gainscope.engine import InputError
from gainscope.engine.core.notes import get_sheet_name
from gainscope.engine.reading import FileOptions, list_sheet_names, read_columns
from tests.engine.reading.writers import build_workbook, write_to_bytes


def test_sheet_selection(read_file, tmp_path):
    rows = [["x", "y"], *([i, i] for i in range(9))]
    content = build_workbook(Notes=[["Read me"]], First=rows, Second=[["z"], [1]])
    table = read_file(content, "book.xlsx")
    assert table.names == ["x", "y"] and "'Notes', 'Second' (--sheet)" in table.notes
    assert list_sheet_names(tmp_path / "book.xlsx") == ["Notes", "First", "Second"]
    assert read_file(content, sheet="Second").names == ["z"]
    with pytest.raises(InputError, match="'Notes', 'First', 'Second'"):
        read_file(content, sheet="Third")


def test_cell_types_are_preserved(read_file):
    timestamp = pd.Timestamp("2024-02-01 10:30").to_pydatetime()
    rows = [
        ["ratio", "code", "when", "ok", "typed"],
        [1.234, "007", timestamp, True, "2,5"],
        ["#DIV/0!", "010", timestamp.date(), False, "1.000"],
    ]
    table = read_file(build_workbook(Data=[["A title"], [], *rows]))
    assert table.to_dict() == {
        "ratio": [1.234, None],
        "code": ["007", "010"],
        "when": ["2024-02-01 10:30:00", "2024-02-01 00:00:00"],
        "ok": [True, False],
        "typed": [2.5, 1000],
    }
    assert "#DIV/0!" in table.notes


def test_merged_cell_fills_all_its_rows(read_file):
    frame = pd.DataFrame({"region": list("NNNSS"), "year": [1, 2, 3, 1, 2], "v": range(5)})
    content = write_to_bytes(frame.set_index(["region", "year"]).to_excel, startrow=2, startcol=1)
    assert read_file(content).to_dict() == frame.to_dict("list")


def test_cover_and_hidden_sheets_are_skipped(read_file):
    cover, data_rows = [["key", "value"]] * 6, [["x", "y"], *([i, i] for i in range(500))]
    assert read_file(build_workbook(Cover=cover, Data=data_rows)).row_count == 500
    workbook = openpyxl.load_workbook(
        io.BytesIO(build_workbook(Data=data_rows[:4], Lookup=data_rows))
    )
    workbook["Lookup"].sheet_state = "hidden"
    assert read_file(write_to_bytes(workbook.save)).row_count == 3


def test_unevaluated_formulas_produce_a_note(read_file):
    assert (
        "'sum': empty. If it holds"
        in read_file(build_workbook(Data=[["a", "sum"], [1, "=A2+1"]])).notes
    )


def test_floats_cast_to_levels_keep_their_digits(read_file):
    content = build_workbook(Data=[["dose", "arm"], [0.125, 0.125], [1.375, "placebo"]])
    table = read_file(content, kinds={"dose": "category"}, header_rows=1)
    assert table.to_dict() == {"dose": [0.125, 1.375], "arm": ["0.125", "placebo"]}


def test_notes_record_the_selected_sheet(tmp_path):
    rows = [["x", "y"], *([i, i] for i in range(9))]
    (path := tmp_path / "book.xlsx").write_bytes(build_workbook(First=rows, Second=rows))
    assert get_sheet_name(read_columns(path).notes) == "First"
    assert get_sheet_name(read_columns(path, FileOptions(sheet="Second")).notes) == "Second"
    assert get_sheet_name(read_columns("cars").notes) is None
