"""The report's CSS, for screen and print."""

from gainscope.engine.render.svg.style import FONT_FAMILY
from gainscope.engine.report.markup import Html

STYLE_SHEET = Html(
    f"body {{ font: 14px/1.5 {FONT_FAMILY}; }}"
    """
body { margin: 0; background: #f4f5f7; color: #1b2230; }
main { max-width: 920px; margin: 0 auto; padding: 32px 16px; }
h1 { margin: 0 0 16px; font-size: 24px; letter-spacing: -0.01em; overflow-wrap: anywhere; }
h2 { margin: 0 0 12px; font-size: 16px; }
h3 { margin: 16px 0 8px; font-size: 14px; }
b, h1, h2, h3 { font-weight: 600; }
section { margin-bottom: 16px; padding: 20px 24px; border: 1px solid #e2e5eb; border-radius: 10px;
  background: #fff; overflow-wrap: break-word; }
section > :last-child { margin-bottom: 0; }
.lead { margin: 0; font-size: 18px; }
.lead b { color: #a64300; }
.muted, small, dt, th, figcaption, footer { color: #5c6676; font-size: 12.5px; }
small { display: block; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 10px 20px;
  align-items: baseline; }
dd { margin: 0; }
details { margin-top: 12px; }
pre { margin: 6px 0; padding: 8px 12px; border-radius: 6px; background: #f4f5f7;
  white-space: pre-wrap; overflow-wrap: anywhere;
  font: 12px/1.5 ui-monospace, Menlo, Consolas, monospace; }
.scroll { overflow: auto; }
.rows .scroll { max-height: 520px; white-space: pre; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 6px 8px; border-bottom: 1px solid #e2e5eb; text-align: left;
  vertical-align: top; }
th { position: sticky; top: 0; background: #fff; font-weight: 500; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.bar { display: inline-block; width: 80px; margin-right: 8px; border-radius: 3px;
  background: #eef0f4; vertical-align: middle; }
.bar i { display: block; height: 6px; border-radius: 3px; background: #1b2230; }
figure { margin: 0 0 24px; break-inside: avoid; }
figure > svg, .grid > svg, section > svg { max-width: 100%; height: auto; }
figure > svg { display: block; margin: auto; }
figure > svg + figcaption, footer { text-align: center; }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(240px, 1fr)); gap: 16px 24px;
  margin-bottom: 8px; }
.rule { margin: 0; padding: 10px 16px; border-radius: 6px; background: #fff2e6; list-style: none;
  font-weight: 500; }
.rule li + li::before { content: "and "; color: #5c6676; font-weight: 400; }
@media print { body { background: none; } section { padding: 0; border: 0; } }
"""
)
