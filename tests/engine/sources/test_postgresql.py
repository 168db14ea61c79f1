import pytest

from gainscope.engine import InputError, read_table
from tests.engine.sources.servers import execute_statements
from tests.engine.sources.values import (
    TYPES_QUERY,
    assert_types_survive,
    get_all_values,
    get_error_traceback,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url(postgresql_url):
    execute_statements(
        postgresql_url,
        f"CREATE TABLE types AS {TYPES_QUERY}",
        "CREATE SCHEMA sales",
        'CREATE VIEW sales."Orders" AS SELECT 1 AS id',
        "CREATE SEQUENCE counter",
        "CREATE TYPE mood AS ENUM ('sad', 'glad')",
    )
    return postgresql_url


def test_types_survive(url):
    assert_types_survive(read_table(url, query="SELECT * FROM types"))
    assert_types_survive(read_table(url.replace("postgresql", "postgresql+psycopg"), sheet="types"))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1.5::money", 1.5),
        ("'NaN'::numeric", None),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        ("'10.0.0.1'::inet", "10.0.0.1"),
        ("'glad'::mood", "glad"),
        ("'a'::char(3)", "a"),
        ("'00000000-0000-0000-0000-000000000001'::uuid", "00000000-0000-0000-0000-000000000001"),
        ("'[1]'::jsonb", "[1]"),
        ("ARRAY[1.5, 2]", "{1.5,2}"),
        ("ROW(1, 'a')", "(1,a)"),
        ("interval '1 day 2 seconds'", 86402),
        ("'10:30'::time", "10:30:00"),
        ("'infinity'::timestamptz", None),
        ("'-infinity'::timestamp", None),
        ("'infinity'::date", None),
        ("'-infinity'::date", None),
    ],
)
def test_other_types(url, expression, expected):
    table = read_table(url, query=f"SELECT {expression} AS x UNION ALL SELECT NULL")
    assert get_all_values(table) == {"x": [expected, None]}


@pytest.mark.parametrize("suffix", ["", ";", " -- last", "; -- last\n"])
def test_query_keeps_its_order_and_text(url, suffix):
    query = f"SELECT n, '%s; --' AS n FROM generate_series(1, 2) n ORDER BY 1 DESC{suffix}"
    assert get_all_values(read_table(url, query=query)) == {"n": [2, 1], "n (2)": ["%s; --"] * 2}


def test_one_of_several_tables_must_be_named(url):
    with pytest.raises(InputError, match=r"'types', 'sales.Orders'. Name one with --sheet"):
        read_table(url)
    assert get_all_values(read_table(url, sheet="sales.Orders")) == {"id": [1]}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT nextval('counter')", "read-only transaction"),
        ("DELETE FROM types", "one SELECT"),
        ("DELETE FROM types RETURNING big", "PostgreSQL reports"),
        ("COMMIT; DELETE FROM types", "multiple commands"),
        ("SELECT typo FROM types", '^PostgreSQL reports: column "typo" does not exist'),
        ("SELECT 1 / (90000 - n) FROM generate_series(1, 90000) n", "division by zero"),
        ("SELECT * FROM types WHERE false", "no rows"),
    ],
)
def test_failing_query_changes_nothing(url, query, message):
    with pytest.raises(InputError, match=message):
        read_table(url, query=query)
    assert read_table(url, sheet="types").n_rows == 3


def test_size_limit_and_progress(url):
    fractions = []
    read_table(url, query="SELECT generate_series(1, 50000)", progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_table(url, query="SELECT generate_series(1, 20000000)", max_bytes=1_000_000)


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://analyst:hunter2@{host}/postgres",
        "postgresql://analyst:hunter2%zz@{host}/postgres",
        "postgresql://analyst:a@hunter2@{host}/postgres",
        "postgresql://analyst@{host}/postgres?password=hunter2%zz",
        "postgresql://analyst@{host}/postgres?password=a&hunter2",
        "absent://analyst:hunter2@{host}/postgres",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_errors_never_show_the_password(url, template):
    host = url.split("@")[1].split("/")[0]
    assert "hunter2" not in get_error_traceback(template.format(host=host), query="SELECT 1")
