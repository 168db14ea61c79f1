import io

import pandas as pd
import pytest

from gainscope import engine
from gainscope.engine import InputError, Table, rank, row_page, write_rows
from gainscope.engine.core.notes import Note
from gainscope.engine.reading import ColumnOverrides


def test_select_columns_uses_requested_order(cars):
    assert cars.select_columns(["year", "mpg"]).frame().equals(cars.frame(names=["year", "mpg"]))


def test_integer_label_with_missing_value_keeps_all_digits():
    frame = pd.DataFrame({"id": pd.array([2**60 + 1, None], "Int64")})
    assert (
        ColumnOverrides(kinds=(("id", "label"),)).apply_to_table(Table(frame)).frame().equals(frame)
    )


@pytest.mark.parametrize(
    "name", ["find_rule", "fit_tree", "fit_formula", "row_page", "make_report"]
)
def test_frame_argument_raises_input_error(cars, name):
    with pytest.raises(InputError, match=r"not a DataFrame.*Table\(frame\)"):
        getattr(engine, name)(cars.frame(), "mpg > 20")


def test_mask_with_reordered_index_is_rejected():
    frame = pd.DataFrame({"a": range(200)})
    table, mask = Table(frame[::-1]), frame.a >= 100
    with pytest.raises(InputError, match="another order"):
        rank(table, mask)
    assert rank(table, mask[::-1]).top(1).condition[0] == "a > 99.5"


def test_lone_surrogate_is_escaped():
    frame = pd.DataFrame({"s": pd.Series(["caf\udce9", "a", None], dtype=object)})
    assert list(Table(frame).get_column("s").levels) == ["a", "caf\\udce9"]


NEW_NAMES = {"mpg": "weight", "weight": "mpg", "origin": "made in"}


def test_renamed_table_behaves_like_table_of_renamed_frame(cars):
    tables = cars.rename_columns(NEW_NAMES), Table(cars.frame().rename(columns=NEW_NAMES))

    def export_csv(table):
        file = io.BytesIO()
        write_rows(table, "weight > 30", file, "csv")
        return file.getvalue()

    for get_result in (
        lambda table: table.infos,
        lambda table: table.map_columns(lambda columns: [c.name for c in columns], table.names),
        lambda table: rank(table, "weight > 30").to_frame().to_csv(),
        lambda table: row_page(table, "weight > 30", sort="mpg").frame.to_csv(),
        export_csv,
    ):
        actual, expected = map(get_result, tables)
        assert actual == expected


def test_renamed_table_shares_values_and_index(cars):
    renamed = cars.rename_columns({"mpg": "a"}).rename_columns({"a": "b"})
    assert renamed.get_column("b").values is cars.get_column("mpg").values
    assert renamed.get_column("year") is cars.get_column("year")
    assert renamed.map_columns(list, ["b"])[0] is renamed.get_column("b")
    (original_shard,), (renamed_shard,) = cars.shard_column_indices, renamed.shard_column_indices
    assert renamed_shard.submit(lambda shard: shard.index).result() is original_shard.index


def test_new_name_may_be_that_of_a_dropped_column(cars):
    renamed = cars.without(["mpg"]).rename_columns({"weight": "mpg"})
    expected = row_page(cars, None, sort="weight").frame["weight"]
    assert row_page(renamed, None, sort="mpg").frame["mpg"].equals(expected)


@pytest.mark.parametrize(
    ("new_names", "message"),
    [({"absent": "a"}, "no column 'absent'"), ({"mpg": "year"}, "Another column is called 'year'")],
)
def test_invalid_rename_is_rejected(cars, new_names, message):
    with pytest.raises(InputError, match=message):
        cars.rename_columns(new_names)


def test_notes_are_sentences_and_follow_renamed_column():
    notes = [Note("Skipped a row."), Note("read as a time.", column_name="a")]
    table = Table(pd.DataFrame({"a": [1]}), notes=notes)
    assert table.notes == ("Skipped a row.", "'a': read as a time.")
    assert table.rename_columns({"a": "b"}).notes[1] == "'b': read as a time."
