"""If a test of the stored view fails, add a migration to `snapshot.py`. Never edit the view."""

import json
from pathlib import Path

import pandas as pd
import pytest

from gainscope import datasets
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import State, snapshot
from gainscope.app.state.snapshot import VERSION, Snapshot
from gainscope.engine import InputError, read_table

STORED = Path(__file__).with_name("view_version_1.json").read_bytes()


def test_a_view_from_the_first_release_selects_the_same_rows_without_a_warning():
    stored = Snapshot.decode(STORED)
    resolved = ResolvedState(stored.state, read_table("cars"))
    cars = pd.read_csv(datasets.get_path("cars"))
    in_focus = cars.year.between(71, 81)
    in_lasso = cars.weight.between(10**3.2, 10**3.45) & cars.mpg.between(25.05, 45)
    assert (resolved.selected.mask == (in_focus & in_lasso)).all()
    assert (resolved.baseline.mask == (in_focus & (cars.origin == "USA"))).all()
    assert resolved.create_snapshot() == stored


def test_decoding_and_encoding_preserves_every_field():
    assert json.loads(Snapshot.decode(STORED).encode()) == json.loads(STORED)


def test_the_defaults_of_omitted_fields_are_unchanged():
    state = State()
    assert (state.measure, state.fold, state.pair) == ("gain_ratio", True, "top_two")
    assert (state.tab, state.time_parts, state.rule) == ("explore", False, False)


def test_an_older_view_is_migrated_and_a_newer_one_is_rejected(monkeypatch):
    with pytest.raises(InputError, match="newer version"):
        Snapshot.decode(json.dumps({"version": VERSION + 1}).encode())
    migrations = [*snapshot.MIGRATIONS, lambda fields: fields | {"state": {"tab": "rows"}}]
    monkeypatch.setattr(snapshot, "MIGRATIONS", migrations)
    monkeypatch.setattr(snapshot, "VERSION", VERSION + 1)
    assert Snapshot.decode(STORED).state == State(tab="rows")
