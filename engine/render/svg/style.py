"""The font and colors of drawings. Keep them equal to those in app/static/styles/base.css."""

FONT_FAMILY = "Inter, -apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, Arial, sans-serif"

TEXT_COLOR = "#1b2230"
MUTED_COLOR = "#5c6676"
LINE_COLOR = "#c9ced8"
GRID_COLOR = "#eef0f4"
MARGIN_COLOR = "#f1f2f6"

SELECTED_COLOR = "#e8690b"
UNSELECTED_COLOR = "#8b95a7"
BASELINE_COLOR = "#2f6fd0"
LEFT_OUT_COLOR = "#a58fc9"

# Orange is reserved for selected rows.
SEQUENTIAL_COLORS = (
    *("#a5dfb4", "#7bd3b0", "#55c3ad", "#3eb0ab", "#349ba8", "#3487a5"),
    *("#3772a0", "#3c5c9a", "#434590", "#45317c", "#3f2160", "#331545"),
)
CATEGORICAL_COLORS = ("#0e9f8a", "#7440c4", "#d6338a", "#84b414", "#2aa9e6", "#1c2f7a", "#d1b000")
