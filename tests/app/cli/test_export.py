import io

import pandas as pd
import pytest

from gainscope.engine import InputError
from tests.commands import get_command_output, run_command

USA_CARS = ("cars", "--where", "origin = 'USA'")


def test_export_writes_to_file_or_stdout(tmp_path):
    run_command("export", *USA_CARS, "-o", tmp_path / "usa.parquet")
    for frame in (
        pd.read_parquet(tmp_path / "usa.parquet"),
        pd.read_csv(io.StringIO(get_command_output("export", *USA_CARS))),
    ):
        assert (frame.shape, set(frame.origin)) == ((245, 9), {"USA"})


def test_existing_file_is_replaced_atomically_and_only_with_force(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("original")
    with pytest.raises(InputError, match="--force"):
        run_command("report", *USA_CARS, "-o", path)
    with pytest.raises(InputError, match="no column"):
        run_command("export", "cars", "--where", "nothing > 1", "-o", path, "--force")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("original", [path])
    run_command("report", *USA_CARS, "-o", path, "--force")
    assert path.read_text().startswith("<!doctype html>")


def test_missing_output_directory_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        run_command("export", "cars", "-o", tmp_path / "absent" / "rows.csv")
