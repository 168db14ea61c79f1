"""Recognizes latitude and longitude by a column's name and range."""

from __future__ import annotations

import re
from typing import Literal

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LATITUDE_WORDS = {"lat", "latitude"}
_LONGITUDE_WORDS = {"lon", "lng", "long", "longitude"}


def get_geographic_role(
    name: str, low: float, high: float
) -> Literal["latitude", "longitude"] | None:
    """Classify the number column `name`, whose values are from `low` to `high`."""
    words = {word.casefold() for word in _WORD.findall(name)}
    if words & _LATITUDE_WORDS and -90 <= low < high <= 90:
        return "latitude"
    if words & _LONGITUDE_WORDS and -180 <= low < high <= 360:
        return "longitude"
    return None
