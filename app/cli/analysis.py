"""The options that say how every analysis counts rows and which columns it may use."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, TypedDict

import typer

from gainscope.app.cli.option_groups import expand_option_group
from gainscope.app.cli.options import create_panel_option
from gainscope.app.cli.output import print_diagnostic

if TYPE_CHECKING:
    from gainscope.engine import Table
    from gainscope.engine.target import AnalysisTarget, GroupBy

_option = partial(create_panel_option, "Counting rows and using columns")


class AnalysisKeywords(TypedDict):
    """Keyword arguments of `rank`, `find_rule`, `fit_tree`, `fit_formula` and `make_report`."""

    group_by: GroupBy
    include_unknown: bool
    identifiers: dict[str, bool]
    left_out: list[str]


@dataclass(frozen=True)
class AnalysisOptions:
    group_by: Annotated[
        str | None,
        _option("COLUMN", "Count rows with the same value together. By default, it is detected."),
    ] = None
    group_period: Annotated[
        Literal["minute", "hour", "day", "week", "month"] | None,
        _option(None, "The period of a group, if --group-by is a time."),
    ] = None
    no_groups: Annotated[bool, _option(None, "Count each row separately.", "--no-groups")] = False
    include_unknown: Annotated[
        bool,
        _option(None, "Count rows where --where is unknown with the rest.", "--include-unknown"),
    ] = False
    identifier: Annotated[
        list[str] | None,
        _option("PATTERN", "List these columns apart: a name, or wildcards as in '*_id'."),
    ] = None
    not_identifier: Annotated[
        list[str] | None,
        _option("PATTERN", "Rank these columns even if they look like identifiers."),
    ] = None
    leave_out: Annotated[
        list[str] | None,
        _option("PATTERN", "Explain nothing by these columns. Conditions can still use them."),
    ] = None

    def __post_init__(self) -> None:
        if self.no_groups and self.group_by is not None:
            raise typer.BadParameter("It contradicts --group-by.", param_hint="--no-groups")
        if self.group_period and self.group_by is None:
            raise typer.BadParameter("It needs --group-by.", param_hint="--group-period")

    def get_keywords(self, table: Table) -> AnalysisKeywords:
        """Match the patterns against `table`. `--not-identifier` overrules `--identifier`."""
        from gainscope.engine.target import GroupKey

        group_by: GroupBy = "auto" if self.group_by is None else self.group_by
        if self.group_by is not None and self.group_period:
            group_by = GroupKey(self.group_by, self.group_period)
        identifiers = dict.fromkeys(_match_columns(table, self.identifier), True)
        return AnalysisKeywords(
            group_by=None if self.no_groups else group_by,
            include_unknown=self.include_unknown,
            identifiers=identifiers
            | dict.fromkeys(_match_columns(table, self.not_identifier), False),
            left_out=_match_columns(table, self.leave_out),
        )


def with_analysis_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the `analysis` parameter of `command` with one option per `AnalysisOptions` field."""
    return expand_option_group(command, "analysis", AnalysisOptions)


def print_row_statements(target: AnalysisTarget) -> None:
    """Print how the rows of `target` are counted to standard error, if there is anything to say."""
    from gainscope.engine.findings.accounting import format_row_statements

    for statement in format_row_statements(target):
        print_diagnostic(statement)


def _match_columns(table: Table, patterns: list[str] | None) -> list[str]:
    """Return the matches of `patterns`. A column's exact name matches only that column.

    Raises:
        InputError: if a pattern matches no column.
    """
    names: list[str] = []
    for pattern in patterns or ():
        matches = [] if pattern in table else [x for x in table.names if fnmatchcase(x, pattern)]
        names += matches or [table.info(pattern).name]
    return names
