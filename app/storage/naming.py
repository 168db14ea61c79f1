"""Identifiers and unique names."""

import secrets
from collections.abc import Container


def generate_id() -> str:
    """Return an unguessable identifier that is safe in a file path and in a URL."""
    return secrets.token_hex(12)


def make_unique_name(requested_name: str, existing_names: Container[str]) -> str:
    """Return `requested_name`, with a suffix such as " (2)" if it is in `existing_names`."""
    name, suffix = requested_name, 1
    while name in existing_names:
        suffix += 1
        name = f"{requested_name} ({suffix})"
    return name
