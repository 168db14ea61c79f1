"""The Explore tab, which contains the scatterplots and the histograms. It has no server logic."""

from gainscope.app.dashboard.feature import Feature


class ExploreTab(Feature):
    name = "explore"
