"""The command line, the server and the dashboard."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gainscope.app.notebook import explore
else:

    def __getattr__(name: str) -> object:
        """Import `explore` lazily, so that the command line starts without importing Bokeh."""
        if name != "explore":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from gainscope.app.notebook import explore

        return explore


__all__ = ["explore"]
