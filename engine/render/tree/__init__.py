"""Renders decision trees as SVG and DOT."""
