"""Starting a dashboard server in the test's own process."""

from gainscope.app.page import create_page
from gainscope.app.server.http_server import Server
from gainscope.app.server.settings import Settings


def start_server(tables=None, page_factory=create_page, **settings):
    return Server(page_factory, Settings(**settings), tables)
