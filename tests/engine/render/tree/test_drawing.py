from itertools import combinations
from xml.etree import ElementTree

import pytest

from gainscope.engine import fit_tree, read_table
from gainscope.engine.render.svg.style import BASELINE_COLOR, SELECTED_COLOR, UNSELECTED_COLOR
from gainscope.engine.render.tree.colors import get_tree_colors
from gainscope.engine.render.tree.drawing import TreeDrawing

LAYOUTS = pytest.mark.parametrize("layout", ["cards", "compact"])


def get_groups(markup, attribute="data-node"):
    root = ElementTree.fromstring(markup)
    return {group.get(attribute): group for group in root if attribute in group.attrib}


def get_texts(group):
    return [text.text for text in group.iterfind(".//{*}text")]


@LAYOUTS
def test_nodes_do_not_overlap(mixed_tree, layout):
    for collapsed in ((), ("y", "nn"), ("",)):
        boxes = TreeDrawing(mixed_tree, layout, collapsed).boxes.values()
        assert min(min(box.left, box.top) for box in boxes) == pytest.approx(0)
        for a, b in combinations(boxes, 2):
            assert a.right < b.left or b.right < a.left or a.bottom < b.top or b.bottom < a.top


def test_card_shows_question_counts_class_bar_and_split_line(iris_tree):
    card = get_groups(iris_tree.to_svg())["ny"]
    assert get_texts(card) == ["petal length ≤ 4.95?", "53 rows", "91% versicolor"]
    widths = [float(bar.get("width")) for bar in card.iterfind("*[@class='mix']")]
    assert widths[0] / widths[1] == pytest.approx(48 / 5, rel=0.01)
    assert card.find(".//*[@class='cut']") is not None


def test_purer_node_is_darker(iris_tree):
    cards = get_groups(iris_tree.to_svg())
    brightness = [sum(bytes.fromhex(cards[key][0].get("fill")[1:])) for key in ("n", "ny", "nyyy")]
    assert brightness[0] > brightness[1] > brightness[2]


@LAYOUTS
def test_edges_are_labeled_and_path_is_highlighted(iris_tree, layout):
    markup = iris_tree.to_svg(iris_tree.path(50), layout)
    edges = get_groups(markup, "data-edge")
    assert {(key[-1], *get_texts(edge)) for key, edge in edges.items()} == {
        ("y", "yes"),
        ("n", "no"),
    }
    highlighted = [key for key, node in get_groups(markup).items() if "lit" in node.get("class")]
    assert highlighted == ["", "n", "ny", "nyy", "nyyy"]


def test_collapsed_node_hides_descendants(iris_tree):
    assert list(get_groups(TreeDrawing(iris_tree, collapsed=["ny", "nn"]).to_svg())) == [
        "",
        "y",
        "n",
        "ny",
        "nn",
    ]


@LAYOUTS
def test_soybean_class_names_are_not_truncated(public_data_directory, layout):
    tree = fit_tree(read_table(public_data_directory / "weka" / "soybean.arff"), target="class")
    cards = get_groups(tree.to_svg(layout=layout))
    assert len(tree.classes) == len(set(get_tree_colors(tree))) == 19
    for leaf in tree.leaves:
        assert "".join(get_texts(cards[leaf.key])).startswith(tree.class_names[leaf.majority_class])


def test_fit_width_falls_back_to_compact_layout(iris_tree):
    assert TreeDrawing.fit_width(iris_tree, 900).layout == "cards"
    assert TreeDrawing.fit_width(iris_tree, 400).layout == "compact"


@pytest.mark.parametrize(
    ("against", "expected"), [(None, UNSELECTED_COLOR), ("origin = 'Europe'", BASELINE_COLOR)]
)
def test_selection_tree_uses_selection_colors(cars, against, expected):
    tree = fit_tree(cars, "origin = 'USA'", against=against, depth=1)
    assert get_tree_colors(tree) == (expected, SELECTED_COLOR)
