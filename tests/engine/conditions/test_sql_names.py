import duckdb
import pytest

from gainscope.engine import read_table
from gainscope.engine.conditions import parse_condition, to_sql
from gainscope.engine.selection import Range


@pytest.mark.parametrize("name", ["ab", "Ab", "AB"])
def test_names_that_differ_only_in_case_select_the_same_rows(tmp_path, name):
    path = tmp_path / "table.csv"
    path.write_text("ab,Ab,AB\n" + "".join(f"{i},{i + 1},{i + 2}\n" for i in range(9)))
    table, selection = read_table(path), ~Range(name, 5)
    sql = to_sql(selection, table)
    for relation in (duckdb.read_csv(str(path)), duckdb.from_df(table.frame())):
        assert len(relation.filter(sql)) == selection.mask(table).sum()
    assert (parse_condition(sql, table).mask(table) == selection.mask(table)).all()


def test_new_name_may_equal_a_later_column_name(tmp_path):
    (path := tmp_path / "table.csv").write_text("t,T,T_1\n1,2,3\n")
    table = read_table(path)
    for name, value in (("t", 1), ("T", 2), ("T_1", 3)):
        assert len(duckdb.read_csv(str(path)).filter(to_sql(Range(name, value, value), table))) == 1
