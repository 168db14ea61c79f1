"""Group detection and the design effect, against a slow reference."""

import math

import numpy as np
import pandas as pd
import pytest

from benchmarks.groups import make_order_frame, select_whole_groups
from gainscope.engine import InputError, Table, best_pair, find_rule, fit_tree, rank
from gainscope.engine.core.convert import convert_frame
from gainscope.engine.findings.rules import NoRuleError
from gainscope.engine.shard import LocalShard
from gainscope.engine.target import GroupKey, group_detection, list_group_candidates, resolve_target
from gainscope.engine.target.group_detection import GroupDetector
from gainscope.engine.target.holdout import draw_test_mask, split_every_fourth_row, split_folds

ORDERS = make_order_frame(1_500)
KEYS = {
    GroupKey("basket"): ORDERS["basket"],
    GroupKey("customer"): ORDERS["customer"],
    GroupKey("time", "day"): ORDERS["time"].dt.floor("D"),
}


@pytest.fixture(scope="module")
def table():
    return Table(ORDERS)


def select_groups(groups, seed=0, probability=0.3):
    return select_whole_groups(pd.factorize(groups)[0], probability, np.random.default_rng(seed))


def compute_reference_residuals(values, strata):
    indicators = pd.get_dummies(values).astype(float)
    return indicators - indicators.groupby(strata).transform("mean")


def compute_reference_correlation(groups, classes, strata):
    residuals = compute_reference_residuals(classes, strata)
    within = ((residuals - residuals.groupby(groups).transform("mean")) ** 2).sum().sum()
    variance = (residuals**2).sum().sum() / len(groups)
    return max(1 - within / (len(groups) - len(set(groups))) / variance, 0)


def compute_reference_design_effect(groups, side, strata, correlation):
    residuals = compute_reference_residuals(side, strata)[True]
    ratio = (residuals.groupby(groups).sum() ** 2).sum() / (residuals**2).sum()
    return max(1 + correlation * (ratio - 1), 1)


@pytest.mark.parametrize("seed", range(4))
def test_ranking_matches_reference_and_top_k_is_its_head(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(60, size=900)
    latent = rng.normal(size=60)[groups] + 0.4 * rng.normal(size=900)
    columns = {
        f"x{i}": rng.uniform(0, 1) * latent
        + rng.normal(size=60 if i % 3 else 900)[groups if i % 3 else slice(None)]
        for i in range(24)
    }
    classes = np.digitize(latent, [-0.5, 0.5] if seed % 2 else [0])
    frame = pd.DataFrame({**columns, "group": groups, "class": classes})
    shards = [LocalShard(convert_frame(frame.iloc[:, start::2])) for start in (0, 1)]
    table = Table.from_shards(len(frame), shards)
    scope, strata = (
        rng.random(900) < (0.8 if seed else 1),
        (frame["x0"].to_numpy() > 0) & (seed > 1),
    )
    options = {"target": "class", "within": scope, "given": [strata] if seed > 1 else []}

    independent = rank(table, group_by=None, **options)
    correlation = compute_reference_correlation(groups[scope], classes[scope], strata[scope])
    expected_names = []
    for attribute in independent.best(30):
        side = attribute.side.mask(table)[scope]
        effect = compute_reference_design_effect(groups[scope], side, strata[scope], correlation)
        threshold = independent.query.get_chance_threshold(attribute.cost)
        if attribute.gain * scope.sum() / effect > threshold:
            expected_names.append(attribute.name)
    assert 0 < len(expected_names) < independent.above_chance_count

    ranking = rank(table, group_by="group", **options)
    assert ranking.grouping.correlation == pytest.approx(correlation)
    attributes = ranking.attributes()
    assert [attribute.name for attribute in attributes if attribute.above_chance] == expected_names
    for k in (1, 3, 9, 15):
        assert rank(table, group_by="group", **options).get_top_k(k) == attributes[:k]
        assert [x.name for x in rank(table, group_by="group", **options).best(k)] == expected_names[
            :k
        ]


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key.text)
def test_random_groups_are_detected_and_rarely_raise_false_alarms(table, key):
    masks = [select_groups(KEYS[key], seed) for seed in range(10)]
    rankings = [rank(table, mask) for mask in masks]
    assert {ranking.grouping.key for ranking in rankings} == {key}
    assert rankings[0].grouping.count == KEYS[key].nunique()
    assert sum(bool(ranking.best(1)) for ranking in rankings) <= 1
    assert sum(bool(rank(table, mask, group_by=None).best(1)) for mask in masks) >= 8


def test_planted_effect_is_found_in_any_row_order(table):
    codes = pd.factorize(ORDERS["basket"])[0]
    scores = ORDERS["order score"].groupby(codes).first().to_numpy()
    mask = select_whole_groups(codes, 1 / (1 + np.exp(1 - scores)), np.random.default_rng(0))
    ranking = rank(table, mask)
    assert (ranking.group_column, ranking.best(1)[0].name) == ("basket", "order score")
    reversed_ranking = rank(Table(ORDERS[::-1]), mask[::-1])
    pd.testing.assert_frame_equal(reversed_ranking.to_frame(), ranking.to_frame())


def test_textbook_ignores_groups(table):
    mask = select_groups(ORDERS["customer"])
    ranking = rank(table, mask, textbook=True)
    assert ranking.group_column is None
    assert ranking.top().equals(rank(table, mask, textbook=True, group_by=None).top())


def test_independent_rows_have_no_groups(table):
    rng = np.random.default_rng(0)
    for fraction in (0.002, 0.01, 0.1, 0.5):
        assert resolve_target(table, rng.random(table.n_rows) < fraction).grouping is None


def test_a_selected_on_key_is_a_group_column_only_with_enough_groups(table):
    def get_grouping(customer_count):
        names = ", ".join(f"'C{index}'" for index in range(customer_count))
        return resolve_target(table, f"customer IN ({names})").grouping

    assert get_grouping(60).key == GroupKey("customer")
    assert get_grouping(3) is None or get_grouping(3).key == GroupKey("basket")


def test_a_stretch_of_time_is_not_divided_into_periods(table):
    for end in ("2024-01-08", "2024-04-01"):
        assert resolve_target(table, f"time < '{end}'").grouping.key == GroupKey("basket")


def test_a_column_that_explains_the_selection_is_not_the_key():
    rng = np.random.default_rng(0)
    orders = np.arange(2_000).repeat(3)
    postal_codes = rng.integers(300, size=2_000)[orders]
    distances = rng.permutation(5_000)[postal_codes]
    frame = pd.DataFrame({"order_id": orders, "postal_code": postal_codes, "distance": distances})
    assert resolve_target(Table(frame), postal_codes < 100).grouping.key == GroupKey("order_id")


def test_a_few_repeated_names_are_not_groups(cars):
    assert resolve_target(cars, "origin = 'USA'").grouping is None


def test_rows_with_no_key_are_counted_singly():
    table = Table(pd.DataFrame({"Order ID": ["a", "a", "b", None, None]}))
    grouping = resolve_target(table, np.arange(5) < 2, group_by="Order ID").grouping
    assert (grouping.count, grouping.text) == (4, "2 orders and 2 single rows")


def test_an_integer_quantity_is_not_a_key():
    rng = np.random.default_rng(0)
    minutes = rng.integers(300, size=6_000)
    mask = minutes + rng.normal(0, 20, len(minutes)) > 200
    assert resolve_target(Table(pd.DataFrame({"delay": minutes})), mask).grouping is None


def test_a_key_that_is_missing_in_the_selection_does_not_group_it():
    rng = np.random.default_rng(0)
    mask = rng.random(3_000) < 0.2
    table = Table(pd.DataFrame({"trip_id": np.where(mask, np.nan, rng.integers(300, size=3_000))}))
    assert resolve_target(table, mask).grouping is None


def test_tables_without_keys_have_no_candidates():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(200, size=(2_000, 20))).add_prefix("gene ")
    frame["Mach number"] = rng.random(200)[frame["gene 0"]]
    assert list_group_candidates(Table(frame)) == []


def test_a_day_number_is_a_candidate():
    table = Table(pd.DataFrame({"day": np.arange(200).repeat(5)}))
    assert [candidate.key for candidate in list_group_candidates(table)] == [GroupKey("day")]


def test_periods_are_local_and_weeks_start_on_monday():
    times = pd.date_range("2024-01-01", periods=24 * 210, freq="h", tz="Asia/Tokyo")
    table = Table(pd.DataFrame({"time": times}))
    counts = {candidate.key.text: candidate.count for candidate in list_group_candidates(table)}
    assert counts == {"time (week)": 30, "time (day)": 210}
    grouping = resolve_target(table, select_groups(times.date), group_by="time").grouping
    assert (grouping.text, grouping.correlation, grouping.is_automatic) == ("210 days", 1, False)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("Order ID", "5,111 orders"),
        ("userId", "5,111 users"),
        ("Zip Code", "5,111 values of Zip Code"),
    ],
)
def test_group_count_text(column, expected):
    assert GroupKey(column).format_count(5111) == expected


def test_screening_changes_no_result(monkeypatch):
    frame, rng = make_order_frame(10_000), np.random.default_rng(0)
    table, scope = Table(frame), rng.random(len(frame)) < 0.5
    masks = [
        select_groups(frame["customer"], probability=probability) ^ (rng.random(len(frame)) < noise)
        for probability in (0.02, 0.4)
        for noise in (0, 0.03, 0.25, 0.3, 0.5)
    ]

    def detect_keys():
        targets = (resolve_target(table, x, within=y) for x in masks for y in (None, scope))
        return [target.grouping and target.grouping.key for target in targets]

    screened_keys = detect_keys()
    assert {None, GroupKey("customer")} <= set(screened_keys)
    with monkeypatch.context() as patch:
        patch.delattr(GroupDetector, "_evaluate_key")
        assert resolve_target(table, rng.random(len(frame)) < 0.3).grouping is None
    monkeypatch.setattr(group_detection, "_MIN_SCREENED_ROWS", math.inf)
    assert detect_keys() == screened_keys


def test_every_holdout_keeps_groups_whole(table):
    mask = select_groups(ORDERS["customer"])
    target = resolve_target(table, mask, within="price < 3")
    rows = target.get_scope_rows()
    is_test = draw_test_mask(target, 0.3, np.random.default_rng(0))[rows]
    splits = [(rows[~is_test], rows[is_test]), split_every_fourth_row(target)]
    splits += split_folds(target, 5)
    for (train_rows, test_rows), fraction in zip(splits, [0.3, 0.25, *[0.2] * 5], strict=True):
        assert sorted([*train_rows, *test_rows]) == rows.tolist()
        assert set(ORDERS["customer"][train_rows]).isdisjoint(ORDERS["customer"][test_rows])
        assert len(test_rows) / len(rows) == pytest.approx(fraction, abs=0.06)
        assert mask[test_rows].mean() == pytest.approx(mask[rows].mean(), abs=0.1)


def test_models_find_nothing_in_random_groups(table):
    mask = select_groups(ORDERS["customer"])
    assert find_rule(table, mask, group_by=None).precision > 1.3 * mask.mean()
    with pytest.raises(NoRuleError):
        find_rule(table, mask)
    assert best_pair(rank(table, mask, group_by=None)).above_chance
    assert not best_pair(rank(table, mask)).above_chance
    assert len(fit_tree(table, mask, group_by=None, max_leaves=2).nodes) == 3
    assert len(fit_tree(table, mask).nodes) == 1


def test_a_tree_detects_groups_once(table, monkeypatch):
    calls, detect_grouping = [], GroupDetector.detect_grouping
    monkeypatch.setattr(
        GroupDetector, "detect_grouping", lambda *x: calls.append(x) or detect_grouping(*x)
    )
    mask = (ORDERS["customer score"] > 0) & (ORDERS["customer category"] < "d")
    assert len(fit_tree(table, mask).nodes) > 3
    assert len(calls) == 1


def test_a_rule_needs_groups_to_hold_out(table):
    with pytest.raises(NoRuleError, match="whole groups"):
        find_rule(table, "customer = 'C1'", group_by="customer")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"group_by": "custmer"}, "Did you mean 'customer'"),
        ({"group_by": ["customer"]}, "group_by is a column name"),
        ({"group_by": GroupKey("price", "day")}, "has no day"),
        ({"identifiers": ["basket"]}, "maps column names"),
    ],
)
def test_invalid_arguments(table, arguments, message):
    with pytest.raises(InputError, match=message):
        rank(table, "price > 1", **arguments)


def test_identifiers_are_listed_apart_unless_overruled():
    frame = pd.DataFrame({"row_id": range(300), "x": np.random.default_rng(0).random(300)})
    table, mask = Table(frame), np.arange(300) < 100
    ranking = rank(table, mask)
    assert ([x.name for x in ranking.identifiers], ranking.best(1)) == (["row_id"], [])
    assert ranking.to_frame().set_index("attribute")["is_identifier"]["row_id"]
    assert len(fit_tree(table, mask).nodes) == 1
    [best] = rank(table, mask, identifiers={"row_id": False}).best(1)
    assert (best.name, best.is_identifier, best.is_exact_match) == ("row_id", False, True)


def test_columns_that_fail_the_shift_test_follow_those_that_pass():
    rng = np.random.default_rng(0)
    mask = np.arange(2_000) // 100 % 7 == 2
    frame = pd.DataFrame(rng.normal(size=(2_000, 12)).cumsum(axis=0)).add_prefix("walk ")
    frame["planted"] = rng.normal(size=2_000) + 0.6 * mask
    table = Table(frame.assign(time=pd.date_range("2024-01-01", periods=2_000, freq="s")))
    attributes = [x for x in rank(table, mask).attributes() if x.above_chance]
    failures = [attribute.passes_shift_test is False for attribute in attributes]
    assert failures == sorted(failures)
    planted = next(attribute for attribute in attributes if attribute.name == "planted")
    assert planted.passes_shift_test
    assert planted.score < attributes[failures.index(True)].score
    for k in (1, 2, 5):
        assert rank(table, mask).best(k) == attributes[:k]


def test_best_pair_agrees_with_the_ranking_on_chance():
    rng = np.random.default_rng(0)
    mask = np.arange(60) < 13
    frame = pd.DataFrame(rng.normal(size=(60, 300))).add_prefix("x")
    frame["x0"] = np.where(mask | (np.arange(60) > 53), 5, 0) + rng.random(60)
    ranking = rank(Table(frame), mask)
    pair = best_pair(ranking)
    assert [attribute.name for attribute in ranking.best()] == ["x0"]
    assert (pair.x, pair.axes_above_chance) == ("x0", (True, False))


@pytest.mark.parametrize(("column_count", "expected_count"), [(3, 4), (60, 1)])
def test_among_very_many_text_columns_only_named_keys_are_candidates(column_count, expected_count):
    codes = np.random.default_rng(0).integers(40, size=(200, column_count + 1))
    frame = pd.DataFrame(codes).add_prefix("answer ").map("v{}".format)
    candidates = list_group_candidates(Table(frame.rename(columns={"answer 0": "visit_id"})))
    assert (len(candidates), candidates[0].key.column) == (expected_count, "visit_id")
