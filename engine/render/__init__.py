"""All drawing: SVG and DOT for trees, formulas and plots. The analyses contain none."""
