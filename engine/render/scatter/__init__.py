"""Scatterplots: the marks that the page and the SVG both draw, and the SVG."""
