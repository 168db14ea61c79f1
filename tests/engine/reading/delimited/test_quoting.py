import pytest


def test_backslash_escapes_are_read(read_file):
    table = read_file('"id","item"\n"1","pipe 3\\" wide, steel"\n"2","C:\\\\tmp"\n"3","\\"a\\""\n')
    assert table["item"] == ['pipe 3" wide, steel', "C:\\tmp", '"a"']


def test_backslash_before_a_closing_quote_is_text(read_file):
    assert read_file('id,path\n1,"C:\\a\\"\n2,"D:\\"\n')["path"] == ["C:\\a\\", "D:\\"]


@pytest.mark.parametrize("ending", ["", "\n"])
def test_last_cell_may_be_a_line_break(read_file, ending):
    assert read_file('a,b\n1,"ok"\n2,"\n"' + ending)["b"] == ["ok", None]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_two_stray_quotes_merge_no_rows(read_file, newline):
    titles = ["a", '"Heroes', "b", "c", 'single 12"', "d"]
    lines = ["id,title,n", *(f"{i},{title},{i}" for i, title in enumerate(titles)), ""]
    assert read_file(newline.join(lines))["title"] == titles


def test_multiline_cell_that_resembles_a_row_is_one_cell(read_file):
    assert read_file('id,t\n1,"Main St\n12, Berlin"\n2,x\n')["t"] == ["Main St\n12, Berlin", "x"]


@pytest.mark.parametrize(
    ("cell", "expected"), [('"12" single"', '12" single'), ('"Heroes" live', '"Heroes" live')]
)
def test_late_stray_quote_in_a_large_quoted_file(read_file, cell, expected):
    rows = f'"1","{"song " * 20}","2"\n' * 6000
    table = read_file(f'"id","title","n"\n{rows}"1",{cell},"2"\n{rows}')
    assert (table.row_count, table["title"][6000]) == (12_001, expected)
