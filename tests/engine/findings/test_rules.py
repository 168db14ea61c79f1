import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.tables import make_noise_frame
from gainscope.engine import Table
from gainscope.engine.conditions import to_pandas, to_sql
from gainscope.engine.findings import NoRuleError, find_rule
from gainscope.engine.ranking import rank
from gainscope.engine.selection import Missing, Range
from tests.engine.conditions.edge_cases import (
    ReferenceEngines,
    get_selected_rows,
    make_edge_case_frame,
)


@pytest.fixture(scope="module")
def edge_case_table():
    frame = make_edge_case_frame(900)
    rng = np.random.default_rng(0)
    frame["rare 'levels'"] = [f"o'level {number}" for number in rng.geometric(0.07, len(frame))]
    return Table(frame), ReferenceEngines(frame)


def test_planted_rule_is_recovered():
    rng = np.random.default_rng(0)
    frame = make_noise_frame(6_000, 12)
    frame["kind"] = rng.choice(list("abcde"), 6_000)
    frame["c2"] = frame.c2.mask(rng.random(6_000) < 0.2)
    mask = (frame.c0 > -0.5) & (abs(frame.c1) < 1) & ~(frame.c2 > 0.5) & frame.kind.isin(["b", "d"])
    rule = find_rule(Table(frame), mask.to_numpy())
    conditions = {condition.columns()[0]: condition for condition in rule.conditions}
    assert set(conditions) == {"c0", "c1", "c2", "kind"}
    assert (set(conditions["kind"].levels), conditions["kind"].others) == ({"b", "d"}, False)
    assert (conditions["c1"].low, conditions["c1"].high) == pytest.approx((-1, 1), abs=0.02)
    assert conditions["c2"].parts[1] == Missing("c2")
    assert min(rule.precision, rule.recall) > 0.98


def test_label_noise_adds_no_conditions():
    frame = make_noise_frame(5_000, 20)
    mask = (frame.c4 > 0.5) ^ (np.random.default_rng(0).random(5_000) < 0.1)
    (condition,) = find_rule(Table(frame), mask.to_numpy()).conditions
    assert (condition.column, condition.high) == ("c4", None)


def test_held_out_rows_do_not_affect_fit():
    frame = make_noise_frame(2_000, 6)
    mask = (frame.c0 + frame.c1 > 1).to_numpy()
    rule = find_rule(Table(frame), mask)
    test_mask = rule.held_out_mask
    covered = rule.covered.mask(rule.table)
    assert test_mask.mean() == pytest.approx(0.3, abs=0.001)
    assert rule.precision == mask[test_mask & covered].mean()
    assert rule.recall == covered[test_mask & mask].mean()
    frame.loc[test_mask] = frame[test_mask].to_numpy()[::-1]
    assert find_rule(Table(frame), mask).conditions == rule.conditions


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), has_focus=st.booleans(), has_baseline=st.booleans())
def test_exported_conditions_select_counted_rows(edge_case_table, seed, has_focus, has_baseline):
    table, engines = edge_case_table
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=table.n_rows)
    for name in rng.choice(table.names, 3):
        codes = pd.factorize(engines.frame[name], sort=True)[0]
        signal += 2 * rng.permutation(np.linspace(-1, 1, codes.max() + 2))[codes]
    mask = signal > np.median(signal)
    scope = {
        "within": "tiny > -100" if has_focus else None,
        "against": "flag" if has_baseline else None,
    }
    for attribute in rank(table, mask).attributes():
        if attribute.side is not None:
            sql, expression = to_sql(attribute.side, table), to_pandas(attribute.side, table)
            assert len(engines.select_with_duckdb(sql)) == attribute.side_row_count
            assert len(engines.select_with_pandas(expression)) == attribute.side_row_count
    try:
        rule = find_rule(table, mask, **scope)
    except NoRuleError:
        return
    covered = get_selected_rows(rule.covered, table)
    assert 1 <= len(rule.conditions) <= 4
    assert (
        engines.select_with_duckdb(rule.to_sql())
        == engines.select_with_pandas(rule.to_pandas())
        == covered
    )
    assert (len(covered), mask[covered].sum()) == (
        rule.overall.covered_count,
        rule.overall.true_positive_count,
    )
    missed, wrongly_included = (
        get_selected_rows(rule.missed, table),
        get_selected_rows(rule.wrongly_included, table),
    )
    assert (len(missed), len(wrongly_included)) == (rule.missed_count, rule.wrongly_included_count)
    assert mask[missed].all() and not set(missed) & set(covered)
    assert not mask[wrongly_included].any() and set(wrongly_included) <= set(covered)


def test_selected_on_columns_and_near_duplicates_are_excluded():
    frame = make_noise_frame(1_000, 2)
    frame = frame.assign(**{f"duplicate {factor}": factor * frame.c0 for factor in range(1, 13)})
    frame["correlated"] = frame.c0 + frame.c1
    rule = find_rule(Table(frame), Range("c0", low=0.5))
    assert set(rule.covered.columns()) <= {"correlated", "c1"}


def test_cars_rule_starts_with_displacement(cars):
    rule = find_rule(cars, "origin = 'USA'")
    assert rule.condition_texts[0].startswith("displacement >")
    assert rule.held_out.f1 > 0.85


def test_noise_and_small_selections_raise_no_rule_error():
    table = Table(make_noise_frame(1_000, 10))
    with pytest.raises(NoRuleError, match="chance"):
        find_rule(table, np.arange(1_000) % 3 == 0)
    with pytest.raises(NoRuleError, match="at least 5"):
        find_rule(table, np.arange(1_000) < 4)
