"""Sharing a dataclass of options among several commands."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def expand_option_group(
    command: Callable[..., None], parameter_name: str, group_type: type[Any]
) -> Callable[..., None]:
    """Replace one parameter of `command` with an option per field of the dataclass `group_type`.

    Typer reads both `__signature__` and `__annotations__`; `test_reading.py` tests that.
    """
    command_parameters = inspect.signature(command, eval_str=True).parameters
    option_types = inspect.get_annotations(group_type, eval_str=True)
    parameters = [each for name, each in command_parameters.items() if name != parameter_name]
    parameters += [
        inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=option_types[field.name],
        )
        for field in dataclasses.fields(group_type)
    ]

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        group = group_type(**{name: arguments.pop(name) for name in option_types})
        command(**arguments, **{parameter_name: group})

    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command
