"""The names that DuckDB gives to columns whose own names differ only in case."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from gainscope.engine.table import Table

_sql_names: WeakKeyDictionary[Table, dict[str, str]] = WeakKeyDictionary()


def get_sql_names(table: Table) -> dict[str, str]:
    """Map each column that DuckDB renames on loading to its new name: after `t`, `T` is `T_1`."""
    if table not in _sql_names:
        used_keys: set[bytes] = set()
        new_names = {}
        for name in table.names:
            if name in table.derivations:
                continue
            new_name, suffix = name, 0
            # DuckDB folds only ASCII letters, as `bytes.lower` does.
            while (key := new_name.encode().lower()) in used_keys:
                suffix += 1
                new_name = f"{name}_{suffix}"
            used_keys.add(key)
            if suffix:
                new_names[name] = new_name
        _sql_names[table] = new_names
    return _sql_names[table]
