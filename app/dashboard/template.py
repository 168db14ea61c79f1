"""The HTML template that frames the page and loads each feature's script and styles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import bokeh
from bokeh.document import Document
from jinja2 import Environment, Template

_APP_DIRECTORY = Path(__file__).parent.parent
_STATIC_DIRECTORY = _APP_DIRECTORY / "static"


def apply_template(document: Document, feature_names: Sequence[str]) -> None:
    document.title = "Gainscope"
    document.config.notify_connection_status = False
    document.template = _load_template()
    scripts = _list_static_files("**/*.js")
    document.template_variables.update(
        bokeh_version=bokeh.__version__,
        styles=[*_list_static_files("styles/*.css"), *_list_static_files("features/**/*.css")],
        scripts=scripts,
        features=[path for name in feature_names if (path := f"features/{name}.js") in scripts],
    )


@cache
def _load_template() -> Template:
    text = (_APP_DIRECTORY / "templates" / "dashboard.html").read_text("utf-8")
    return Environment(autoescape=True).from_string(text)


def _list_static_files(pattern: str) -> list[str]:
    paths = _STATIC_DIRECTORY.glob(pattern)
    return sorted(path.relative_to(_STATIC_DIRECTORY).as_posix() for path in paths)
