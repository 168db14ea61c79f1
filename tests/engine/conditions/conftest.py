import pytest

from gainscope.engine import Table
from tests.engine.conditions.edge_cases import ReferenceEngines, make_edge_case_frame


@pytest.fixture(scope="session")
def edge_case_table():
    return Table(make_edge_case_frame())


@pytest.fixture(scope="session")
def reference_engines():
    return ReferenceEngines(make_edge_case_frame())
