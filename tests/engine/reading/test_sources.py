import bz2
import gzip
import io
import json
import lzma
import pickle
import sys
import tarfile
import urllib.error
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gainscope import datasets
from gainscope.engine import InputError, read_table
from gainscope.engine.core import memory
from gainscope.engine.ranking import rank
from tests.engine.reading.writers import write_to_bytes

CARS = pd.read_csv(datasets.get_path("cars"))
CSV = datasets.get_path("cars").read_bytes()


def build_zip(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


WRITERS = {
    "semicolons": lambda: write_to_bytes(
        CARS.to_csv, index=False, sep=";", decimal=",", encoding="cp1252"
    ),
    "unicode text": lambda: write_to_bytes(CARS.to_csv, index=False, sep="\t", encoding="utf-16"),
    "report": lambda: b"Cars,,,\n\n" + CSV + b"\nSource: StatLib\n",
    "gzip": lambda: gzip.compress(CSV),
    "bzip2": lambda: bz2.compress(CSV),
    "xz": lambda: lzma.compress(CSV),
    "zstd": lambda: pa.compress(CSV, "zstd", asbytes=True),
    "zip": lambda: build_zip(**{"README": "Cars", "cars.csv": CSV, "__MACOSX/._cars": CSV * 2}),
    "parquet": lambda: write_to_bytes(CARS.to_parquet),
    "feather": lambda: write_to_bytes(CARS.to_feather),
    "excel": lambda: write_to_bytes(CARS.to_excel, index=False, engine="openpyxl"),
    "ods": lambda: write_to_bytes(CARS.to_excel, index=False, engine="odf"),
    "json lines": lambda: write_to_bytes(CARS.to_json, orient="records", lines=True),
    "json lists": lambda: json.dumps(CARS.to_dict("list")).encode(),
    **{
        f"json {orient}": lambda orient=orient: write_to_bytes(
            CARS.to_json, orient=orient, index=None if orient != "table" else False
        )
        for orient in ("records", "columns", "index", "split", "table")
    },
}


@pytest.fixture(scope="module")
def cars_ranking():
    return rank(read_table("cars"), "origin = 'USA'").to_frame()


@pytest.mark.parametrize("file_format", WRITERS)
def test_every_format_gives_the_same_ranking_without_a_suffix(tmp_path, cars_ranking, file_format):
    (path := tmp_path / "cars").write_bytes(WRITERS[file_format]())
    pd.testing.assert_frame_equal(rank(read_table(path), "origin = 'USA'").to_frame(), cars_ranking)


@pytest.mark.parametrize(
    "file_format",
    ["gzip", "bzip2", "xz", "zip", "parquet", "feather", "excel", "json records", "json lines"],
)
def test_truncated_file_raises(read_file, file_format):
    content = WRITERS[file_format]()
    with pytest.raises(InputError, match="cut off"):
        read_file(content[: len(content) // 2], "cars")


@pytest.mark.parametrize("file_format", ["gzip", "xz", "zip", "parquet", "excel", "semicolons"])
def test_size_limit_applies_after_decompression(read_file, file_format):
    with pytest.raises(InputError, match="limit of 17 kB"):
        read_file(WRITERS[file_format](), max_bytes=17_000)


@pytest.mark.parametrize(
    "file_format", ["semicolons", "parquet", "feather", "excel", "json records"]
)
def test_memory_error_reports_the_estimate(read_file, monkeypatch, file_format):
    monkeypatch.setattr(memory, "get_available_bytes", lambda: 20_000)
    with pytest.raises(InputError, match=r"about 39\d rows and 9 columns needs about [\d.]+ kB"):
        read_file(WRITERS[file_format]())


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_pickle_is_rejected(read_file, compress):
    with pytest.raises(InputError, match="pickle"):
        read_file(compress(pickle.dumps(CARS)))


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV))))
    assert read_table("-").n_rows == 392


def test_unknown_name_suggests_a_dataset():
    with pytest.raises(InputError, match="Did you mean 'cars'"):
        read_table("car")


def test_progress_increases_to_one():
    fractions = []
    read_table("breast_cancer", progress=fractions.append)
    assert (
        fractions == sorted(fractions)
        and (fractions[0], fractions[-1]) == (0, 1)
        and len(set(fractions)) > 5
    )


def test_sheet_option_selects_a_zip_member(read_file):
    content = build_zip(train=CSV, test="a,b\n1,2\n")
    assert "also has 'test'" in read_file(content).notes
    assert read_file(content, sheet="test").names == ["a", "b"]


@pytest.mark.parametrize(
    ("date_format", "date"), [("yy-MM-dd", "24-02-01"), ("dd/MM/yyyy", "01/02/2024")]
)
def test_arff_dates_use_the_declared_order(read_file, date_format, date):
    table = read_file(f"@relation r\n@attribute day date '{date_format}'\n@data\n'{date}'\n?\n")
    assert table["day"] == ["2024-02-01 00:00:00", None]


def test_arff_dense_and_sparse_rows(read_file):
    table = read_file(
        "% A comment\n@RELATION r\n@attribute 'the size' {small, 'very, large', None}\n"
        "@ATTRIBUTE n numeric\n@attribute s string\n@attribute k {1,0}\n"
        "@data\n'very, large', 1.5, 'it\\'s',0\n?,?,x,1 % remark\n{1 3, 2 y}\n"
    )
    assert table.to_dict() == {
        "the size": ["very, large", None, "small"],
        "n": [1.5, None, 3],
        "s": ["it's", "x", "y"],
        "k": ["0", "1", "1"],
    }
    assert list(table.columns["the size"].levels) == ["small", "very, large"]
    with pytest.raises(InputError, match="Line 5 is cut off"):
        read_file("@relation r\n@attribute a real\n@attribute b real\n@data\n1")
    with pytest.raises(InputError, match="Line 5 is cut off or does not fit"):
        read_file("@relation r\n@attribute a real\n@attribute b real\n@data\n{-1 3}")


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from([*',,;\t "\n\n\r{}[]:-.é\0', "1", "2.5", "a", "NA", "1/2/20"]), max_size=30
    )
)
def test_arbitrary_text_is_read_or_raises_input_error(read_file, fragments):
    try:
        table = read_file("".join(fragments))
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert all(len(table[name]) == table.row_count > 0 for name in table.names)


class TestCaliforniaHousing:
    """scikit-learn's download function is mocked, so these tests use no network."""

    @pytest.fixture
    def mock_download(self, monkeypatch, tmp_path):
        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
        target = "sklearn.datasets._california_housing._fetch_remote"
        return lambda fetch: monkeypatch.setattr(target, fetch)

    @staticmethod
    def raise_offline(*args, **options):
        raise urllib.error.URLError("no route")

    def mock_archive(self, mock_download, path):
        def fetch(*args, **options):
            with tarfile.open(archive := path.with_suffix(".tgz"), "w:gz") as file:
                file.add(path, "CaliforniaHousing/cal_housing.data")
            return archive

        mock_download(fetch)

    def test_offline_download_raises(self, mock_download):
        mock_download(self.raise_offline)
        with pytest.raises(InputError, match="offline"):
            read_table("california_housing")

    def test_download_is_cached(self, mock_download, tmp_path):
        np.savetxt(path := tmp_path / "houses", np.arange(1, 28).reshape(3, 9), delimiter=",")
        self.mock_archive(mock_download, path)
        assert read_table("california_housing").n_rows == 3
        mock_download(self.raise_offline)
        assert read_table("california_housing").names[-1] == "MedHouseVal"

    def test_public_copy_has_the_expected_values(
        self, mock_download, tmp_path, public_data_directory
    ):
        (path := tmp_path / "houses").write_bytes(
            (public_data_directory / "classic/cal_housing.data").read_bytes()
        )
        self.mock_archive(mock_download, path)
        table = read_table("california_housing")
        assert (table.n_rows, len(table.names)) == (20_640, 9)
        assert table.get_column("MedHouseVal").values[0] == 4.526
