from pathlib import Path

import pytest

from gainscope.engine import InputError
from gainscope.engine.sources import get_source_name


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("postgresql://user:hunter2@host:5432/shop?password=hunter2", "shop"),
        ("postgres://user:a@hunter2@host", "host"),
        ("postgresql:///shop?host=/run/postgresql", "shop"),
        ("postgresql://[::1]:5432,other/shop", "shop"),
        ("https://hunter2@host/a/my%20sales.csv?signature=a/hunter2", "my sales.csv"),
        ("https://host/package@1.0/sales.csv;session=hunter2#hunter2", "sales.csv"),
        ("s3://bucket/events/", "events"),
        ("directory/a:b.csv", "a:b.csv"),
    ],
)
def test_name_has_no_secret(source, name):
    assert get_source_name(source) == name


@pytest.mark.parametrize(
    "source",
    [
        "postgresql://user:hunter2/x@host/shop",
        "postgresql://user:12/hunter2@host/shop",
        "postgresql://user:a@hunter2/x@host/shop",
        "postgresql://user:hunter2?x@host/shop",
        "https://user:hunter2#x@host/sales.csv",
        "jdbc:postgresql://host/shop?password=hunter2",
        str(Path("postgresql://user:hunter2@host/shop")),
    ],
)
def test_ambiguous_address_is_rejected_without_being_quoted(source):
    with pytest.raises(InputError) as raised:
        get_source_name(source)
    assert "hunter2" not in str(raised.value)
