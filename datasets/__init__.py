"""Datasets that `read_table` opens by name. CREDITS.md lists their sources."""

from pathlib import Path

BUNDLED_NAMES = ("cars", "iris", "breast_cancer")
"""Datasets that are installed with the package."""

NAMES = (*BUNDLED_NAMES, "california_housing")
"""All datasets. Those that are not bundled are downloaded on first use."""


def get_path(name: str) -> Path:
    """Return the CSV file of the bundled dataset `name`."""
    return Path(__file__).with_name(f"{name}.csv")
