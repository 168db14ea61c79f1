"""A frame of edge cases for conditions, and DuckDB and pandas as reference implementations."""

import duckdb
import numpy as np
import pandas as pd

NUMBERS = {
    "double": [0.1, 0.1 + 0.2, 0.3, -2.5, 0.0, 5e-324, 1e22, 2.0**53, np.inf, -np.inf, np.nan],
    "single": [0.1, 0.3, 0.30000004, 1 / 3, 16777216, 16777218, -7.25, 3e38, np.inf, np.nan],
    "huge": [2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1, -(2**63), -3, 0, 5],
    "unsigned": [0, 1, 2**63, 2**64 - 2, 2**64 - 1],
    "tiny": [-128, 0, 1, 5, 127],
    'say "when"': [1, 2, 3, 5, None],
}
DTYPES = dict(zip(NUMBERS, ["f8", "f4", "i8", "u8", "i1", "Int64"], strict=True))
TEXTS = [
    "it's",
    'a "b"',
    "",
    " ",
    "back\\slash",
    "50%",
    "a_b",
    "new\nline",
    "Ünï 日本",
    "NULL",
    "--",
]
TIMESTAMPS = [
    "1969-12-31 23:59:59",
    "2021-10-31 00:30:00",
    "2021-10-31 01:30:00",
    "2024-02-29 00:00:00",
]


def make_edge_case_frame(row_count=150):
    rng = np.random.default_rng(0)

    def sample_values(values, dtype=None):
        return (
            pd.Series(values, dtype=dtype).sample(row_count, replace=True, random_state=rng).array
        )

    times = pd.Series([*TIMESTAMPS, None], dtype="M8[ns]")
    return pd.DataFrame(
        {name: sample_values(values, DTYPES[name]) for name, values in NUMBERS.items()}
        | {
            "select": sample_values([*TEXTS, None], "str"),
            "x0": sample_values(["b", "a", "c", None], pd.CategoricalDtype(["c", "b", "a"])),
            "flag": sample_values([True, False]),
            "maybe": sample_values([True, False, None], "boolean"),
            "grade": sample_values([1, 2, 30, None], "category"),
            "nanos": sample_values(times) + pd.to_timedelta(rng.integers(0, 3, row_count), "ns"),
            "whole seconds": sample_values(times, "M8[s]"),
            "zoned": sample_values(times.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")),
            "offset": sample_values(
                times.dt.tz_localize("UTC").dt.tz_convert("-03:30").dt.as_unit("us")
            ),
        }
    ).set_axis(np.arange(row_count)[::-1] * 2)


class ReferenceEngines:
    """Evaluates exported conditions on `frame`, and returns the indices of the matching rows."""

    def __init__(self, frame):
        self.frame = frame
        self.database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        self.database.register("frame", frame)
        self.database.execute("CREATE TABLE t AS FROM frame")

    def select_with_duckdb(self, condition):
        records = self.database.execute(f"SELECT rowid FROM t WHERE {condition}").fetchall()
        return sorted(row for (row,) in records)

    def select_with_pandas(self, expression):
        mask = eval(expression, {"df": self.frame, "pd": pd, "np": np})
        return pd.Series(range(len(self.frame)), self.frame.index)[mask].tolist()


def get_selected_rows(selection, table):
    return np.flatnonzero(selection.mask(table)).tolist()
