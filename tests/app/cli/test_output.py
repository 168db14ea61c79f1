import io
import sys

import pandas as pd
import pytest

from gainscope.app.cli import app, output

ROWS = [["東京", "7"], ["a\x1b[2J b", "1,200"]]


class FakeTerminal(io.TextIOWrapper):
    def __init__(self):
        super().__init__(io.BytesIO(), "utf-8", write_through=True)

    def isatty(self):
        return True

    @property
    def text(self):
        return self.buffer.getvalue().decode()


def test_table_is_aligned_by_display_width(capsys):
    output.print_table(["city", "n"], ROWS, right_aligned=["n"])
    assert capsys.readouterr().out.splitlines() == [
        "city             n",
        "─" * 18,
        "東京             7",
        "a\\x1b[2J b   1,200",
    ]


def test_table_wraps_in_a_narrow_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stdout", terminal := FakeTerminal())
    monkeypatch.setenv("COLUMNS", "16")
    monkeypatch.setenv("TERM", "xterm")
    output.print_table(["city", "n"], ROWS)
    assert max(map(len, terminal.text.splitlines()[2:])) <= 16


def test_export_to_terminal_escapes_control_characters(monkeypatch, tmp_path):
    path = tmp_path / "t.parquet"
    pd.DataFrame({"name": ["an\x1b[2Jn", "bo"], "n": [1, 2]}).to_parquet(path)
    monkeypatch.setattr(sys, "stdout", terminal := FakeTerminal())
    for options, exit_code in ([], 0), (["--format", "parquet"], 2):
        with pytest.raises(SystemExit, match=str(exit_code)):
            app(["export", str(path), *options])
    assert terminal.text.splitlines()[1:] == ['"an\\x1b[2Jn",1', '"bo",2']
