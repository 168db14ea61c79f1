"""Valid files that few writers produce, and small files that expand in memory."""

import datetime
import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

from gainscope.engine import InputError
from gainscope.engine.core import memory
from tests.engine.reading.writers import build_workbook, write_to_bytes

LAST_SECOND_OF_9999 = 253_402_300_799


def build_parquet(array, **options):
    table = pa.table({"x": array})
    return write_to_bytes(lambda file: pyarrow.parquet.write_table(table, file, **options))


def build_feather(array):
    return write_to_bytes(lambda file: pyarrow.feather.write_feather(pa.table({"x": array}), file))


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read_zip(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def build_ods(rows):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="s">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return build_zip(
        {"mimetype": mimetype, "META-INF/manifest.xml": "<m/>", "content.xml": content}
    )


def format_ods_cell(text, attributes=""):
    start = f'<table:table-cell office:value-type="string" {attributes}>'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def format_ods_row(*cells, repeat_count=1):
    start = f'<table:table-row table:number-rows-repeated="{repeat_count}">'
    return f"{start}{''.join(cells)}</table:table-row>"


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (
            pa.DictionaryArray.from_arrays([0, 1, 2, 3], ["b", None, "a", "b"]),
            ["b", None, "a", "b"],
        ),
        (pa.array([1, None], pa.time64("ns")), ["00:00:00.000000001", None]),
        (
            pa.array([LAST_SECOND_OF_9999], pa.timestamp("s", "Europe/Berlin")),
            ["9999-12-31 23:59:59+00:00"],
        ),
    ],
    ids=["dictionary", "time", "zoned"],
)
def test_arrow_values_that_pandas_rejects(read_file, array, expected):
    assert read_file(build_feather(array))["x"] == expected


def test_unsupported_values_are_named_and_not_called_damage(read_file):
    with pytest.raises(InputError, match=r"'x' has values of type list<.*timestamp"):
        read_file(build_feather(pa.array([[2**62]], pa.list_(pa.timestamp("us")))))
    with pytest.raises(InputError, match="column 'x', of type string, cannot be decoded"):
        read_file(build_parquet(pa.array([b"\xff"]).view(pa.string())))
    with pytest.raises(InputError, match="cut off or damaged"):
        read_file(build_parquet([1, 2])[:-3])


def test_arrow_stream_is_read(read_file):
    table, sink = pa.table({"x": ["b", "a"], "y": [1, 2]}), io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=1)
    assert read_file(sink.getvalue()).to_dict() == table.to_pydict()


@pytest.mark.parametrize("is_directory", [False, True])
@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (
            [datetime.datetime(9999, 12, 31)],
            {"use_deprecated_int96_timestamps": True, "store_schema": False},
            ["9999-12-31 00:00:00"],
        ),
        (["b", "a"], {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}, ["b", "a"]),
        ([b"b", b"\xff"], {}, ["b", "\\xff"]),
    ],
    ids=["int96", "delta", "binary"],
)
def test_parquet_encodings(read_file, tmp_path, is_directory, values, options, expected):
    (path := tmp_path / "part.parquet").write_bytes(build_parquet(values, **options))
    assert read_file(tmp_path if is_directory else path)["x"] == expected


def test_column_with_different_types_in_a_directory_is_text(read_file, tmp_path):
    for index, values in enumerate([[1, 2], ["A3"]]):
        (tmp_path / f"{index}.parquet").write_bytes(build_parquet(values))
    table = read_file(tmp_path)
    assert table["x"] == ["1", "2", "A3"]
    assert "int64 and string" in table.notes


@pytest.mark.parametrize("value", ["x" * 100_000, b"x" * 100_000], ids=["text", "binary"])
def test_repeated_parquet_value_is_not_expanded(read_file, tmp_path, value):
    array = pa.DictionaryArray.from_arrays([0] * 1000, [value])
    (path := tmp_path / "part.parquet").write_bytes(build_parquet(array, store_schema=False))
    for source in (path, tmp_path):
        assert read_file(source, max_bytes=10**6).row_count == 1000


def test_xlsx_member_names_may_have_backslashes(read_file):
    members = read_zip(build_workbook(first=[["a", "b"], [1, 2]]))
    content = build_zip({name.replace("/", "\\"): data for name, data in members.items()})
    assert read_file(content).to_dict() == {"a": [1], "b": [2]}


@pytest.mark.parametrize("days", [1e10, -1e12])
def test_huge_excel_duration_raises_with_the_cause(read_file, days):
    workbook = openpyxl.Workbook()
    workbook.active.cell(2, 1, days).number_format = "[h]:mm:ss"
    with pytest.raises(InputError, match="duration or date that is out of range"):
        read_file(write_to_bytes(workbook.save))


def test_merged_ods_cell_fills_its_rows(read_file):
    header = format_ods_row(format_ods_cell("region"), format_ods_cell("n"))
    merged = format_ods_cell("North", 'table:number-rows-spanned="3"')
    rows = format_ods_row(merged, format_ods_cell(1))
    rows += format_ods_row("<table:covered-table-cell/>", format_ods_cell(2), repeat_count=2)
    assert read_file(build_ods(header + rows)).to_dict() == {
        "region": ["North"] * 3,
        "n": [1, 2, 2],
    }


def test_expanding_workbooks_are_rejected_before_loading(read_file):
    with pytest.raises(InputError, match="repeated text"):
        read_file(build_ods(format_ods_row(format_ods_cell("x" * 1000), repeat_count=500_000)))

    workbook = openpyxl.Workbook()
    workbook.active.append(["a", "b"])
    workbook.active.cell(200_000, 100, 1)
    with pytest.raises(InputError, match="200,000 rows and 100 columns"):
        read_file(write_to_bytes(workbook.save))

    members = read_zip(build_workbook(first=[[1]]))
    members["xl/sharedStrings.xml"] = f"<sst><si><t>{'x' * 32_000}</t></si></sst>"
    rows = '<row><c t="s"><v>0</v></c></row>' * 12_000
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    with pytest.raises(InputError, match="repeated text"):
        read_file(build_zip(members))


def test_column_count_is_limited(read_file):
    with pytest.raises(InputError, match="200,001 columns, and the limit is 200,000"):
        read_file("," * memory.MAX_COLUMN_COUNT + "a\n", separator=",")


def test_arff_strings_date_formats_and_weights(read_file):
    table = read_file(
        "@relation r\n@attribute code string\n@attribute n numeric\n"
        "@attribute at date \"yyyyDDD'T'HH\"\n"
        "@data\n1.10,1,2024032T09, {2.5}\n7,2,?\n{0 8, 2 2024001T00}, {3}\n"
    )
    assert table.to_dict() == {
        "code": ["1.10", "7", "8"],
        "n": [1, 2, 0],
        "at": ["2024-02-01 09:00:00", None, "2024-01-01 00:00:00"],
        "weight": [2.5, 1, 3],
    }
