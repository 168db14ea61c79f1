"""The page factory, which the HTTP server calls for each session, and the list of features."""

from __future__ import annotations

from bokeh.document import Document

from gainscope.app.dashboard.coordinator import Coordinator
from gainscope.app.dashboard.feature import Feature
from gainscope.app.dashboard.template import apply_template
from gainscope.app.dashboard.transport import BokehTransport
from gainscope.app.features.columns import ColumnsDialog
from gainscope.app.features.detail import ColumnDetail
from gainscope.app.features.explore import ExploreTab
from gainscope.app.features.export import ExportMenu
from gainscope.app.features.formula import FormulaTab
from gainscope.app.features.header import Header
from gainscope.app.features.help import HelpDialog
from gainscope.app.features.histograms import HistogramGrid
from gainscope.app.features.open_file import OpenFileDialog
from gainscope.app.features.outage import OutageNotice
from gainscope.app.features.panel import RankingPanel
from gainscope.app.features.reload import TableReloader
from gainscope.app.features.restore import SessionRestorer
from gainscope.app.features.rows import RowsTab
from gainscope.app.features.rule import RuleSection
from gainscope.app.features.scatter import ScatterPlot
from gainscope.app.features.selection import SelectionBar
from gainscope.app.features.share import ShareButton
from gainscope.app.features.top_two import TopTwoPlot
from gainscope.app.features.tree import TreeTab
from gainscope.app.features.views import ViewsMenu
from gainscope.app.storage.catalog import Catalog
from gainscope.app.storage.session_context import SessionContext

FEATURE_TYPES: tuple[type[Feature], ...] = (
    Header,
    OpenFileDialog,
    ColumnsDialog,
    OutageNotice,
    TableReloader,
    SessionRestorer,
    ViewsMenu,
    ShareButton,
    ExportMenu,
    ExploreTab,
    SelectionBar,
    RankingPanel,
    ColumnDetail,
    RuleSection,
    HistogramGrid,
    ScatterPlot,
    TopTwoPlot,
    HelpDialog,
    TreeTab,
    FormulaTab,
    RowsTab,
)
"""Tabs and buttons appear in this order."""


def create_page(document: Document, catalog: Catalog, session: SessionContext) -> Coordinator:
    """Populate `document` without blocking. The table is opened once the browser connects."""
    apply_template(document, [feature_type.name for feature_type in FEATURE_TYPES])
    transport = BokehTransport(document)
    coordinator = Coordinator(transport, catalog, session, FEATURE_TYPES)
    transport.add_listener(coordinator.receive_message)
    document.on_session_destroyed(lambda _: coordinator.close())
    return coordinator
