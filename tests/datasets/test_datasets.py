import pytest

from gainscope import datasets
from gainscope.engine import read_table


@pytest.mark.parametrize(
    ("name", "shape", "column", "levels"),
    [
        ("cars", (392, 9), "origin", ["Europe", "Japan", "USA"]),
        ("iris", (150, 5), "species", ["setosa", "versicolor", "virginica"]),
        ("breast_cancer", (569, 31), "diagnosis", ["benign", "malignant"]),
    ],
)
def test_bundled_datasets_read_without_notes(name, shape, column, levels):
    table = read_table(name)
    assert (table.n_rows, len(table.names), table.notes) == (*shape, ())
    assert list(table.get_column(column).levels) == levels


def test_every_dataset_is_credited():
    credits = datasets.get_path("cars").with_name("CREDITS.md").read_text(encoding="utf-8")
    assert all(f"`{name}`" in credits for name in datasets.NAMES)
