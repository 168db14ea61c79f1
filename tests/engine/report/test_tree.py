import pandas as pd

from gainscope.engine import Table, fit_tree, make_report, read_table
from gainscope.engine.report.tree import make_tree_section


def test_tree_section_has_drawing_evaluation_and_sql():
    iris = read_table("iris")
    section = make_tree_section(fit_tree(iris, target="species", held_out=[0, 50, 100]))
    html = make_report(iris, "species = 'setosa'", extra=[section])
    assert html.count("<h2>Decision tree</h2>") == 1
    assert ">petal length ≤ 2.45?</text>" in html
    assert "Held-out accuracy 100%, against 33.3%" in html
    assert "WHEN &quot;petal length&quot; &lt;= 2.45" in html


def test_names_are_escaped():
    name = "</svg></pre><script>"
    table = Table(pd.DataFrame({name: [name, "b"] * 20, "y": [name, "z"] * 20}))
    body = make_tree_section(fit_tree(table, target="y"), name).body
    assert "<script" not in body and "&lt;script&gt;" in body
