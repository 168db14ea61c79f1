"""A self-contained HTML report about a selection."""

from gainscope.engine.report.markup import Html, Section, render_tag
from gainscope.engine.report.page import make_report, make_target_report

__all__ = ["Html", "Section", "make_report", "make_target_report", "render_tag"]
