from contextlib import ExitStack

import pytest
from bokeh.models import Div

from gainscope.app.server import warmup
from gainscope.app.server.http_server import Server
from gainscope.app.server.settings import Settings


@pytest.fixture
def session_contexts():
    """The context of each session created so far."""
    return []


@pytest.fixture
def start_server(tmp_path, session_contexts, monkeypatch):
    """A function that starts a server with a minimal page. All share one state directory."""
    monkeypatch.setattr(warmup, "_compile_kernels", lambda table, **options: None)

    def create_page(document, catalog, context):
        session_contexts.append(context)
        document.add_root(Div(text="page"))

    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(
            Server(create_page, Settings(state=tmp_path / "state", **settings))
        )
