"""The decorators that expose a method to the browser, and validation of its arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_type_hints

import msgspec

from gainscope.app.dashboard.resolved_state import ResolvedState

type HandlerKind = Literal["command", "query"]

_STATE_PARAMETER = "resolved"

_registry: dict[Callable[..., object], tuple[HandlerKind, str]] = {}


def command[F: Callable[..., object]](name: str) -> Callable[[F], F]:
    """Expose a method that changes state as `<feature>.<name>`.

    Commands run under the document lock, one at a time in the order sent, and none is dropped.
    A command with a `resolved` parameter first waits until all earlier changes are resolved. An
    `async` command may `await run_on_worker(...)`, and later commands wait for it. The return
    value or the error is the reply, if the browser asks for one.
    """
    return _create_decorator("command", name)


def query[F: Callable[..., object]](name: str) -> Callable[[F], F]:
    """Expose a read-only method as `<feature>.<name>`.

    It runs on a worker, and its optional `resolved` parameter is the state on display. A newer
    query of the same name replaces one that is waiting.
    """
    return _create_decorator("query", name)


@dataclass(frozen=True)
class Handler:
    """A bound method that the browser may call."""

    kind: HandlerKind
    method: Callable[..., object]
    arguments_type: type[msgspec.Struct]
    needs_resolved_state: bool

    def __call__(self, arguments: msgspec.Raw, resolved: ResolvedState | None) -> object:
        """Validate the JSON `arguments` against the method's annotations, and call it."""
        keywords = msgspec.structs.asdict(msgspec.json.decode(arguments, type=self.arguments_type))
        if self.needs_resolved_state:
            keywords[_STATE_PARAMETER] = resolved
        return self.method(**keywords)


def get_handlers(owner: object, prefix: str = "") -> dict[str, Handler]:
    """Return the commands and queries of `owner`, keyed by `prefix` plus their names."""
    handlers = {}
    for attribute, function in inspect.getmembers(type(owner), inspect.isfunction):
        if function in _registry:
            kind, name = _registry[function]
            method = getattr(owner, attribute)
            handlers[prefix + name] = Handler(kind, method, *_inspect_parameters(function))
    return handlers


def _create_decorator[F: Callable[..., object]](kind: HandlerKind, name: str) -> Callable[[F], F]:
    def register_method(method: F) -> F:
        _registry[method] = (kind, name)
        return method

    return register_method


@cache
def _inspect_parameters(function: Callable[..., object]) -> tuple[type[msgspec.Struct], bool]:
    """Return a Struct of the browser's arguments, and whether there is a `resolved` parameter."""
    hints, parameters = get_type_hints(function), inspect.signature(function).parameters
    fields: list[Any] = [
        (name, hints[name], *(() if parameter.default is parameter.empty else [parameter.default]))
        for name, parameter in parameters.items()
        if name not in ("self", _STATE_PARAMETER)
    ]
    arguments_type = msgspec.defstruct(function.__name__, fields, kw_only=True)
    return arguments_type, _STATE_PARAMETER in parameters
