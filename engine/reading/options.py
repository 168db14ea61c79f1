"""File-level options, which override what the reader infers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, get_args

import msgspec

from gainscope.engine.core.errors import InputError

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first", "year-first"]


class FileOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """The layout and notation of a file. Fields that are None are inferred from its content.

    This is a stored format: its field names, defaults and literals must not change.
    """

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    header_rows: int | None = None
    footer_rows: int | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    keep: str | None = None
    """A missing-value token, such as NA, to keep as a level in text columns."""
    as_written: tuple[str, ...] = ()
    """Names of columns to keep as text even if they parse as numbers or times."""
    time_format: str | None = None
    """A `strptime` format. Every column whose cells match it becomes a time column."""
    reader_version: Literal[1] | None = None
    """1 selects the layout and type inference of release 0.1.0, and None the current ones.

    The database sets it on the tables that 0.1.0 stored, so that saved views keep their rows.
    """

    @property
    def is_version_1(self) -> bool:
        return self.reader_version == 1

    def __post_init__(self) -> None:
        for name in ("skip_rows", "header_rows", "footer_rows"):
            if (getattr(self, name) or 0) < 0:
                raise InputError(f"{format_flag(name)} cannot be negative.")
        if not isinstance(self.sheet, str | None):
            raise InputError(f"sheet is the name of a sheet, not {self.sheet!r}.")
        if self.decimal not in (None, *get_args(DecimalMark)):
            raise InputError(f"decimal is 'point' or 'comma', not {self.decimal!r}.")
        if self.dates not in (None, *get_args(DateOrder)):
            orders = "'day-first', 'month-first' or 'year-first'"
            raise InputError(f"dates is {orders}, not {self.dates!r}.")
        if self.time_format is not None and "%" not in str(self.time_format):
            raise InputError(
                f"time_format needs strptime directives, as in '%d.%m.%Y %Hh%M', "
                f"not {self.time_format!r}."
            )

    def format_lines(self) -> list[str]:
        """Describe each option that is set, using its command-line flag."""
        values = msgspec.to_builtins(
            msgspec.structs.replace(self, as_written=(), reader_version=None)
        )
        return [f"read with {format_flag(option)} {value}" for option, value in values.items()]

    def with_defaults(self, defaults: FileOptions) -> FileOptions:
        """Return a copy whose unset fields are taken from `defaults`.

        The row counts of `defaults` describe its own sheet, so another sheet does not take them.
        """
        if self.sheet not in (None, defaults.sheet) and not defaults.is_version_1:
            defaults = msgspec.structs.replace(
                defaults, skip_rows=None, header_rows=None, footer_rows=None
            )
        return msgspec.structs.replace(defaults, **msgspec.to_builtins(self))


class AmbiguousFormatError(InputError):
    """The content has several valid interpretations.

    Setting the `FileOptions` field `option` to a key of `choices` resolves it. The values of
    `choices` are display labels, and `cause` is the message without the remedy.
    """

    def __init__(self, cause: str, option: str, choices: Mapping[str, str]) -> None:
        super().__init__(cause, option, choices)
        self.cause = cause
        self.option = option
        self.choices = choices

    def __str__(self) -> str:
        flags = " or ".join(f"{format_flag(self.option)} {choice}" for choice in self.choices)
        example = next(iter(self.choices))
        return f"{self.cause} Settle it with {flags} (in Python, {self.option}={example!r})."


def format_flag(option: str) -> str:
    """Return the command-line flag for the `FileOptions` field `option`."""
    return "--" + option.replace("_", "-")
