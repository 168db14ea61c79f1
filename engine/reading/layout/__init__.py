"""Locate the table in a grid of cells: titles above it, its header, and footers below it."""
