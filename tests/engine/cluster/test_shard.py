"""Every analysis gives the same result on remote shards as on local ones."""

import gc
import io
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import (
    best_pair,
    find_rule,
    fit_formula,
    fit_tree,
    make_report,
    rank,
    read_table,
    row_page,
    same_story,
    with_time_parts,
    write_rows,
)
from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.cluster import shard as remote_shard
from gainscope.engine.cluster.shard import RemoteShard
from gainscope.engine.fingerprint import compute_fingerprint
from gainscope.engine.reading import ColumnOverrides
from gainscope.engine.shard import LocalShard
from tests.polling import wait_until


def assert_frames_equal(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.parametrize(
    "query",
    [
        {"where": "c0 > 0.5"},
        {"where": "c1 BETWEEN -0.2 AND 0.3", "measure": "information_gain"},
        {"where": "flag", "within": "c0 < 1", "against": "c1 < -0.5"},
        {"where": "\"group\" = 'a'", "textbook": True},
    ],
)
def test_rankings_match_local(remote_table, local_table, query):
    for get_frame in (lambda ranking: ranking.top(3), lambda ranking: ranking.to_frame()):
        assert_frames_equal(
            get_frame(rank(remote_table, **query)), get_frame(rank(local_table, **query))
        )


def test_trees_match_local(remote_table, local_table, frame):
    actual, expected = (
        fit_tree(table, "\"group\" = 'a'", depth=3) for table in (remote_table, local_table)
    )
    assert len(expected.to_frame()) > 3
    assert (actual.to_sql(), actual.to_svg()) == (expected.to_sql(), expected.to_svg())
    np.testing.assert_array_equal(actual.predict_proba(remote_table), expected.predict_proba(frame))


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_exported_rows_match_local(remote_table, local_table, format):
    files = io.BytesIO(), io.BytesIO()
    for table, file in zip((remote_table, local_table), files, strict=True):
        assert write_rows(table, "c0 > 0.5", file, format) > 500
    assert files[0].getvalue() == files[1].getvalue()


def test_findings_match_local(remote_table, local_table):
    def compute_findings(table):
        ranking = rank(table, "\"group\" = 'a'")
        rule = find_rule(table, "\"group\" = 'a'")
        return same_story(ranking), best_pair(ranking), rule.conditions, rule.held_out

    assert compute_findings(remote_table) == compute_findings(local_table)


def test_reports_match_local(remote_table, local_table):
    assert make_report(remote_table, "flag", rows=20) == make_report(local_table, "flag", rows=20)


@pytest.mark.slow
def test_formulas_match_local(remote_table, local_table, frame):
    actual, expected = (
        fit_formula(table, target="c0", rounds=1) for table in (remote_table, local_table)
    )
    np.testing.assert_array_equal(actual.predict(frame), expected.predict(frame))


def test_histograms_match_local(remote_table, local_table, frame):
    names = [name for name in local_table.names if name != "name"]
    scope = Subset((frame["c1"] < 1).to_numpy())
    selected = Subset(scope.mask & frame["flag"].to_numpy())
    actual, expected = (
        compute_histograms(table, names, scope, [selected]) for table in (remote_table, local_table)
    )
    np.testing.assert_equal([asdict(h) for h in actual], [asdict(h) for h in expected])


def test_time_parts_and_overrides_are_built_on_workers(remote_table, local_table):
    overrides = ColumnOverrides(kinds=(("count", "category"),), missing=("0",))
    actual, expected = (
        with_time_parts(overrides.apply_to_table(table)) for table in (remote_table, local_table)
    )
    assert actual.infos == expected.infos != local_table.infos
    assert_frames_equal(actual.frame(), expected.frame())
    assert all(isinstance(shard, RemoteShard) for shard in actual.shard_column_indices)


def test_sorted_pages_and_fingerprints_match_local(remote_table, local_table):
    pages = (
        row_page(t, "flag", sort="count", descending=True, start=70)
        for t in (remote_table, local_table)
    )
    assert_frames_equal(*(page.frame for page in pages))
    assert compute_fingerprint(remote_table) == compute_fingerprint(local_table)


def test_fetched_columns_are_evicted_in_lru_order(cluster, parquet_path, monkeypatch):
    monkeypatch.setattr(remote_shard, "MIN_CACHE_BYTES", 0)
    table = read_table(parquet_path, cluster=cluster.address)
    first = table.get_column("c0")
    assert table.get_column("c0") is first
    table.get_columns(table.names[1:])
    assert table.get_column("c0") is not first


@pytest.mark.slow
def test_derived_shard_stays_on_worker_and_is_rebuilt_after_loss(
    cluster, start_extra_worker, parquet_path, local_table
):
    def negate_column(shard, name):
        column = shard.columns[name]
        return LocalShard([replace(column, values=-column.values)])

    def count_derived_shards(shard):
        return len(remote_shard._derived_shards[shard])

    failing_worker, process = start_extra_worker()
    table = read_table(parquet_path, cluster=cluster.address)
    (root,) = (
        shard
        for shard in table.shard_column_indices
        if shard.partition_state.worker == failing_worker
    )
    name = next(info.name for info in root.infos if info.dtype.kind == "f")
    derived_shard = root.submit(negate_column, name).result()
    assert isinstance(derived_shard, RemoteShard)
    process.kill()

    changed = table.with_shard(derived_shard)
    np.testing.assert_array_equal(
        changed.get_column(name).values, -local_table.get_column(name).values
    )
    np.testing.assert_array_equal(
        table.get_column(name).values, local_table.get_column(name).values
    )
    assert root.submit(count_derived_shards).result() == 1
    del derived_shard, changed
    gc.collect()
    wait_until(lambda: root.submit(count_derived_shards).result() == 0)


def test_renamed_table_matches_local(remote_table, local_table):
    new_names = {"c0": "c1", "c1": "c0", "when": "sold at", "group": "kind"}
    actual, expected = (
        with_time_parts(table.rename_columns(new_names)) for table in (remote_table, local_table)
    )
    assert actual.infos == expected.infos
    assert "sold at (weekday)" in actual
    assert actual.get_column("c1").values is remote_table.get_column("c0").values
    assert_frames_equal(actual.frame(), expected.frame())
    assert_frames_equal(*(rank(table, "kind = 'a'").to_frame() for table in (actual, expected)))
