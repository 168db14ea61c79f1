import pandas as pd

from gainscope.engine import Table
from gainscope.engine.fingerprint import compute_checksums, compute_fingerprint

FRAME = pd.DataFrame(
    {
        "count": pd.array([0, 2, 3], "Int64"),
        "share": [0.5, None, 2.0],
        "kind": ["a", "b", "a"],
        "day": pd.to_datetime(["2024-01-01", "2024-01-02", None]),
    }
)


def test_fingerprint_depends_on_values_names_and_order():
    frames = [
        FRAME,
        FRAME.iloc[::-1],
        FRAME.iloc[:2],
        FRAME.rename(columns={"share": "part"}),
        FRAME.assign(count=pd.array([None, 2, 3], "Int64")),
        FRAME.assign(share=[0.5, None, 2.0000000000000004]),
        FRAME.assign(kind=["a", "c", "a"]),
        FRAME.assign(day=FRAME.day + pd.Timedelta(seconds=1)),
    ]
    assert len({compute_fingerprint(Table(frame)) for frame in frames}) == len(frames)


def test_fingerprint_ignores_dtype_width():
    narrow = FRAME.astype({"count": "Int8", "share": "float32", "kind": "category"})
    assert compute_fingerprint(Table(narrow)) == compute_fingerprint(Table(FRAME))


def test_values_match_released_version():
    table = Table(FRAME)
    assert compute_fingerprint(table) == "3f53635929e7572cffb27dfae59469c4"
    assert compute_checksums(table, table.names) == (2874545387, 3600283951, 3185772832, 2993577854)


def test_alias_changes_fingerprint_as_a_renamed_frame_does():
    new_names = {"kind": "group"}
    expected = compute_fingerprint(Table(FRAME.rename(columns=new_names)))
    assert compute_fingerprint(Table(FRAME).rename_columns(new_names)) == expected
