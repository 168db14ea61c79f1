import os
from pathlib import Path

import pytest
from hypothesis import settings

from gainscope.engine import read_table

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data_directory():
    """The directory of public files that are not part of the project."""
    directory = os.environ.get("GAINSCOPE_TEST_DATA")
    if not directory:
        pytest.skip("set GAINSCOPE_TEST_DATA to the directory of public test files")
    return Path(directory)


@pytest.fixture(scope="module")
def cars():
    return read_table("cars")
