"""Optional dependencies."""

from importlib.util import find_spec

from gainscope.engine.core.errors import InputError


def require_extra(extra: str, module_name: str, subject: str) -> None:
    """Raise InputError, with the command that installs `extra`, unless `module_name` exists."""
    if find_spec(module_name) is None:
        raise InputError(
            f"{subject} needs the {extra!r} extra. In a clone of Gainscope, run "
            f'`uv sync --extra {extra}` or `pip install ".[{extra}]"`.'
        )
