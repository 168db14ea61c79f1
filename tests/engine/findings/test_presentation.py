import numpy as np
import pandas as pd
import pytest

from benchmarks.shift import make_trial
from gainscope.engine import Table, rank
from gainscope.engine.findings import collect_findings

ROW_COUNT = 600


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = np.sort(rng.normal(size=ROW_COUNT))
    columns = {
        "id": np.arange(ROW_COUNT),
        "x": x,
        "sign": np.where(x > 0, "positive", "negative"),
        "band": np.where(x > 0, "high", rng.choice(["low", "middle"], ROW_COUNT)),
        "signal": x + rng.normal(size=ROW_COUNT),
        "noise": rng.normal(size=ROW_COUNT),
        "constant": 1,
        "empty": np.nan,
        "comment": [f"remark {value}" for value in rng.random(ROW_COUNT)],
        "outcome": x,
    }
    return Table(pd.DataFrame(columns))


def test_every_column_is_accounted_for(table):
    findings = collect_findings(rank(table.without(["outcome"]), "x > 0"), table=table)
    assert [set(group.names) for group in findings.ranked] == [{"sign", "band"}, {"signal"}]
    assert [group.is_exact_match for group in findings.ranked] == [True, False]
    assert [group.names for group in findings.selected_on] == [("x",)]
    assert findings.identifiers == ["id"]
    assert findings.unranked == {
        "left_out": ["outcome"],
        "empty": ["empty"],
        "constant": ["constant"],
        "text": ["comment"],
        "chance": ["noise"],
    }
    assert not findings.has_more


def test_without_folding_each_column_is_its_own_group(table):
    findings = collect_findings(rank(table.without(["outcome"]), "x > 0"), 2, fold=False)
    assert {group.names for group in findings.ranked} == {("sign",), ("band",)}
    assert findings.has_more
    assert "signal" in findings.unranked["lower_ranked"]


def test_what_else_sets_an_exact_match_and_its_duplicates_aside(table):
    table = table.without(["outcome"])
    ranking = rank(table, "x > 0", given=["sign = 'positive'"])
    findings = collect_findings(ranking)
    assert [group.names for group in findings.set_aside] == [("sign", "band")]
    assert [group.names for group in findings.selected_on] == [("x",)]
    assert findings.top_two == ["signal"]
    assert ranking.score_columns(["signal"]) == rank(table, "x > 0").score_columns(["signal"])


def test_what_else_conditions_on_an_ordinary_split(table):
    ranking = rank(table, "x > 0", given=["signal > 0"])
    assert collect_findings(ranking).set_aside == []
    assert len(ranking.target.given) == 1


def test_search_deepens_past_a_long_run_of_duplicates():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROW_COUNT)
    frame = pd.DataFrame({f"copy {index}": x * (index + 1) for index in range(30)})
    for index in range(6):
        frame[f"other {index}"] = x + rng.normal(size=ROW_COUNT)
    findings = collect_findings(rank(Table(frame), x > 0), 5)
    assert [len(group.names) for group in findings.ranked] == [30, 1, 1, 1, 1]
    assert findings.has_more


def test_columns_that_fail_the_shift_test_are_listed_apart():
    frame, mask = make_trial("incident", seed=2)
    findings = collect_findings(rank(Table(frame), mask, group_by=None))
    assert findings.time_column == "time"
    assert set(findings.top_two) == {"time", "planted"}
    assert len(findings.failed_shift_test) > 10
    assert all(x.representative.passes_shift_test is False for x in findings.failed_shift_test)


def test_calendar_columns_are_listed_under_a_selected_on_time():
    times = pd.date_range("2023-01-01", periods=2_000, freq="4h")
    table = Table(pd.DataFrame({"t": times, "month": times.month, "day": times.day}))
    findings = collect_findings(
        rank(table, "t BETWEEN '2023-03-03' AND '2023-03-09'", group_by=None)
    )
    assert findings.folded == {"month": "t", "day": "t"}


def test_date_fields_are_listed_under_a_ranked_time_but_the_hour_is_not():
    times = pd.date_range("2023-01-01", periods=4_000, freq="2h")
    table = Table(pd.DataFrame({"t": times, "day": times.day, "hour": times.hour}))
    mask = (times >= "2023-03-03") & (times < "2023-03-20") & (times.hour < 12)
    findings = collect_findings(rank(table, mask, group_by=None))
    assert [group.names for group in findings.ranked] == [("t", "day"), ("hour",)]


def test_exact_match_survives_the_limit_on_named_levels():
    state = np.repeat(np.arange(40), [250] * 10 + [12] * 4 + [300] * 26)
    table = Table(pd.DataFrame({"state": state}).map("s{}".format))
    [best] = rank(table, state < 14, group_by=None).best(1)
    assert best.recall < 1
    assert best.is_exact_match
    assert rank(table, state < 14, given=[best.side]).set_aside_names == ("state",)
