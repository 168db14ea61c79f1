"""The list of gestures and shortcuts. It has no server logic."""

from gainscope.app.dashboard.feature import Feature


class HelpDialog(Feature):
    name = "help"
