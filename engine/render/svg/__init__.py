"""The SVG builder, with the axes, legends, text layout and colors that every drawing shares."""
