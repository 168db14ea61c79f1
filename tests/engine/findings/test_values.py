import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table, summarize_values
from gainscope.engine.aggregates.row_sets import RowSets
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.findings.values import ValueQuery, get_value_clause, get_value_page

VALUE_POOLS = {
    "text": pd.Series(["a", "b", "", "missing", "É", None], dtype="str"),
    "flag": pd.Series([True, False, None], dtype="boolean"),
    "integer": pd.Series([2**62 + 1, 2**62, -3, None], dtype="Int64"),
    "float": pd.Series([0.1, -np.inf, 7.0, np.nan]),
    "time": pd.Series(pd.to_datetime(["2020-01-01", "2021-06-01", None]).tz_localize("Asia/Tokyo")),
}


def summarize_with_pandas(values, is_selected, is_counted):
    groups = is_selected[is_counted].groupby(values[is_counted], dropna=False)
    frame = groups.agg(rows="size", selected="sum", rate="mean")
    base_rate = is_selected[is_counted].mean()
    return frame.assign(lift=frame.rate / base_rate, excess=frame.selected - frame.rows * base_rate)


def to_records(values, frame):
    keys = [None if pd.isna(value) else value for value in values]
    return dict(zip(keys, frame.to_numpy(float).tolist(), strict=True))


@pytest.mark.parametrize("pool", VALUE_POOLS)
@pytest.mark.parametrize("seed", range(8))
def test_values_equal_pandas(pool, seed):
    random = np.random.default_rng(seed)
    values = VALUE_POOLS[pool].sample(120, replace=True, random_state=seed, ignore_index=True)
    frame = pd.DataFrame({"x": values} | {name: random.random(120) for name in "abc"})
    frame.loc[random.random(120) < 0.1, "a"] = np.nan
    within, against, include_unknown = (bool(seed >> bit & 1) for bit in range(3))
    is_selected = frame.a < 0.4
    is_counted = (frame.a.notna() | include_unknown) & ((frame.b < 0.7) | (not within))
    if against:
        is_counted &= is_selected ^ (frame.c < 0.5)

    actual = summarize_values(
        Table(frame),
        "a < 0.4",
        "x",
        within="b < 0.7" if within else None,
        against="c < 0.5" if against else None,
        include_unknown=include_unknown,
    )

    expected = summarize_with_pandas(values, is_selected, is_counted)
    assert list(actual.columns) == ["value", "rows", "selected", "rate", "lift", "excess"]
    assert to_records(actual.value, actual.drop(columns="value")) == {
        value: pytest.approx(figures)
        for value, figures in to_records(expected.index, expected).items()
    }
    assert actual.excess.is_monotonic_decreasing


def test_bad_arguments_raise_input_errors():
    table = Table(pd.DataFrame({"x": [*"aab"], "y": [1, 2, 3]}))
    with pytest.raises(InputError, match="No rows are selected"):
        summarize_values(table, "y > 5", "x")
    with pytest.raises(InputError, match="absent"):
        summarize_values(table, "y > 1", "absent")
    for name, code in [("x", 3), ("x", -1), ("y", 1)]:
        with pytest.raises(InputError, match="no longer a value"):
            get_value_clause(table, name, code)


@pytest.fixture(scope="module")
def many_values():
    """A table of 100,000 values and some missing ones, its row sets, and pandas' summary."""
    random = np.random.default_rng(0)
    numbers = np.append(np.arange(100_000), random.zipf(1.3, 50_000) % 100_000)
    values = pd.Series([f"Key.{number:05}" for number in numbers] + [None] * 9, dtype="str")
    is_selected = pd.Series(random.random(len(values)) < 0.3)
    row_sets = RowSets(Subset(is_selected.values), Subset(~is_selected.values), None, False)
    expected = summarize_with_pandas(values, is_selected, is_selected | True)
    return Table(pd.DataFrame({"x": values})), row_sets, expected


@pytest.mark.parametrize("sort", ["rows", "selected", "rate", "lift", "excess"])
@pytest.mark.parametrize("descending", [False, True])
def test_pages_of_100_000_values_are_sorted_as_in_pandas(many_values, sort, descending):
    table, row_sets, expected = many_values
    page = get_value_page(table, "x", None, row_sets, ValueQuery("", sort, descending, 20, 10))
    field = {"rows": "row_count", "selected": "selected_count"}.get(sort, sort)
    assert page.match_count == 100_001
    assert [getattr(each, field) for each in page.values] == pytest.approx(
        expected[sort].sort_values(ascending=not descending)[20:30].tolist()
    )


def test_search_is_literal_and_each_clause_selects_its_rows(many_values):
    table, row_sets, expected = many_values
    page = get_value_page(
        table, "x", None, row_sets, ValueQuery("KEY .0001", "value", False, 99, 4)
    )
    assert (page.start, page.match_count) == (8, 10)
    assert [each.value for each in page.values] == ["Key.00018", "Key.00019"]
    assert [each.row_count for each in page.values] == expected.rows[18:20].tolist()
    missing = get_value_page(table, "x", None, row_sets, ValueQuery("miss", "rows", True, 0, 4))
    assert [each.value for each in missing.values] == [None]
    for each in (*page.values, *missing.values):
        assert get_value_clause(table, "x", each.code).mask(table).sum() == each.total_count
