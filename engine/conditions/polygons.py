"""Polygon edges for the SQL and pandas writers."""

from __future__ import annotations

from gainscope.engine.selection import Polygon


def get_polygon_edges(polygon: Polygon) -> list[tuple[float, float, float, float]]:
    """Return (x0, y0, x1, y1) for each edge of `polygon` that is not horizontal."""
    vertices = [(float(x), float(y)) for x, y in zip(polygon.xs, polygon.ys, strict=True)]
    edges = ((*vertex, *vertices[i - 1]) for i, vertex in enumerate(vertices))
    return [edge for edge in edges if edge[1] != edge[3]]
