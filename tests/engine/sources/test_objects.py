import gzip
import io
import uuid
from datetime import timedelta

import duckdb
import polars as pl
import pyarrow as pa
import pytest

from gainscope.engine import InputError, Table, read_table
from tests.engine.sources.values import (
    TYPES_QUERY,
    assert_types_survive,
    get_all_values,
    get_values,
)

each_entry_point = pytest.mark.parametrize("load", [Table, read_table])


@pytest.fixture
def connection():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield connection.execute("SET TimeZone = 'UTC'")


@each_entry_point
@pytest.mark.parametrize(
    "convert", [lambda relation: relation, pa.table, pl.DataFrame, pa.RecordBatchReader.from_stream]
)
def test_types_survive(connection, load, convert):
    assert_types_survive(load(convert(connection.sql(TYPES_QUERY))))


@each_entry_point
def test_polars_types(load):
    frame = pl.DataFrame(
        {
            "size": pl.Series(["large", "small", None], dtype=pl.Enum(["small", "large"])),
            "city": pl.Series(["b", None, "a"], dtype=pl.Categorical),
            "point": [{"x": 1, "tag": "p"}, None, {"x": 3, "tag": None}],
            "items": [["a"], [], None],
            "blob": [b"a", b"\xff", None],
            "empty": [None, None, None],
        }
    ).with_columns(at=pl.datetime(2024, 7, 1, 12, time_zone="Europe/Oslo"))
    table = load(frame)
    assert list(table.get_column("size").levels) == ["small", "large"]
    assert table.info("at").min == "2024-07-01 12:00:00+02:00"
    assert get_all_values(table.without(["at"])) == {
        "size": ["large", "small", None],
        "city": ["b", None, "a"],
        "point.x": [1, None, 3],
        "point.tag": ["p", None, None],
        "items": ['["a"]', "[]", None],
        "blob": ["a", "\\xff", None],
        "empty": [None] * 3,
    }


def test_polars_frame_equals_its_pandas_twin():
    frame = pl.DataFrame(
        {"x": [0.5, None] * 30, "word": ["b", "", "a", None] * 15, "id": map(str, range(60))}
    )
    frame = pl.concat([frame, frame.head(7)], rechunk=False)
    table, twin = Table(frame), Table(frame.to_pandas())
    assert table.infos == twin.infos
    assert table.frame().equals(twin.frame())


@each_entry_point
def test_intervals_and_infinite_times(connection, load):
    table = load(
        connection.sql(
            "FROM (VALUES (INTERVAL '1 month 2 days 3 seconds', 'infinity'::date, "
            "'-infinity'::timestamp), (NULL, '2020-01-01', '2020-01-01')) t(span, day, moment)"
        )
    )
    assert get_values(table, "span") == [timedelta(32, 3).total_seconds(), None]
    assert table.info("day").missing == table.info("moment").missing == 1
    assert "'day': infinite times, read as missing." in table.notes


def test_uuids_are_text():
    value = uuid.UUID(int=1)
    table = Table(pa.table({"id": pa.array([value.bytes, None], pa.uuid())}))
    assert get_values(table, "id") == [str(value), None]


def test_stream_stops_at_the_size_limit():
    batch = pa.record_batch({"x": range(100)})
    endless = pa.RecordBatchReader.from_batches(batch.schema, iter(lambda: batch, None))
    with pytest.raises(InputError, match="limit of 10 kB"):
        read_table(endless, max_bytes=10_000)


@each_entry_point
@pytest.mark.parametrize("source", [[1, 2], pl.LazyFrame({"x": [1]}), pa.chunked_array([[1]])])
def test_other_objects_are_rejected(load, source):
    with pytest.raises(InputError, match=type(source).__name__):
        load(source)


TEXT = "city,price\nŁódź,1\nBern,2\n"


@pytest.mark.parametrize(
    "stream",
    [
        io.StringIO(TEXT),
        io.BytesIO(gzip.compress(TEXT.encode())),
        io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16")), "utf-16"),
    ],
)
def test_file_objects(stream):
    assert get_all_values(read_table(stream)) == {"city": ["Łódź", "Bern"], "price": [1, 2]}
    assert not stream.closed


def test_file_object_errors():
    with pytest.raises(InputError, match="limit"):
        read_table(stream := io.StringIO(TEXT), max_bytes=5)
    stream.close()
    with pytest.raises(InputError, match="closed file"):
        read_table(stream)
    with pytest.raises(InputError, match="--query needs a database"):
        read_table(io.StringIO(TEXT), query="SELECT 1")
