import shutil
import subprocess
from xml.etree import ElementTree

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from gainscope.engine import Table, fit_tree
from gainscope.engine.tree.exports import format_node_sql
from tests.engine.tree.examples import make_mixed_frame

SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
VERBATIM_NAMES = ['say "hi"', "back\\", r"\N \l", "<b>&amp;</b>", "{a|b};", "名前 é"]
EDGE_CASE_NAMES = [
    *VERBATIM_NAMES,
    "two\nlines\r",
    "nul\0\x1b[2J",
    "x" * 20_000,
    "\ufffe\u202e",
    " ",
]


def fit_tree_with_name(name):
    frame = pd.DataFrame({name: [name, name, "o", "p"], "class": [name, name, "z", "z"]})
    return fit_tree(Table(frame), target="class", chance=False)


def get_svg_texts(markup):
    return [element.text for element in ElementTree.fromstring(markup).iter(f"{SVG_NAMESPACE}text")]


def test_sql_matches_predict_on_unseen_values(mixed_tree):
    unseen = make_mixed_frame(9, row_count=500, missing_fraction=0.25, levels="abcdexyz")
    with duckdb.connect() as database:
        database.register("unseen", pa.Table.from_pandas(unseen))
        match_count_sql = " + ".join(
            f"(({format_node_sql(mixed_tree, leaf.key)}) IS TRUE)::INT"
            for leaf in mixed_tree.leaves
        )
        actual = database.sql(
            f"SELECT {match_count_sql}, {mixed_tree.to_sql()} FROM unseen"
        ).fetchall()
    assert actual == [(1, prediction) for prediction in mixed_tree.predict(unseen)]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("name", EDGE_CASE_NAMES, ids=lambda name: ascii(name[:12]))
def test_graphviz_accepts_any_name(name):
    source = fit_tree_with_name(name).to_dot().encode()
    process = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    assert not process.stderr
    assert {"yes", "no"} <= {text.strip() for text in get_svg_texts(process.stdout)}
    assert name not in VERBATIM_NAMES or name in get_svg_texts(process.stdout)


@pytest.mark.parametrize("name", EDGE_CASE_NAMES, ids=lambda name: ascii(name[:12]))
@pytest.mark.parametrize("layout", ["cards", "compact"])
def test_svg_escapes_names(name, layout):
    actual = get_svg_texts(fit_tree_with_name(name).to_svg(layout=layout))
    assert "z" in actual
    assert name not in VERBATIM_NAMES or name in actual


def test_dot_marks_path_in_bold(iris_tree):
    lines = iris_tree.to_dot(iris_tree.path(0)).splitlines()
    assert [line.split("[")[0].strip() for line in lines if "penwidth" in line] == [
        "n_",
        "n_y",
        "n_ -> n_y",
    ]


def test_frame_has_node_fields(iris_tree):
    frame = iris_tree.to_frame().set_index("node")
    assert frame.loc["ny", ["attribute", "split_point", "rows"]].tolist() == [
        "petal length",
        4.95,
        53,
    ]
    assert frame.loc["y", "condition"] == '"petal length" <= 2.45'
