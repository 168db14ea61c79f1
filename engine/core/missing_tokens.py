"""The strings that denote a missing value."""

_SPREADSHEET_ERRORS = (
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #NV #WERT!"
)

TEXT_MISSING_TOKENS = (
    *_SPREADSHEET_ERRORS.split(),
    *("NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?"),
)
"""Missing in a text column. Matching is case-sensitive, because "Nan" and "Null" are names."""

MISSING_TOKENS = frozenset(
    {token.lower() for token in TEXT_MISSING_TOKENS}
    | {"", "none", "nil", "missing", "unknown", "undefined", "(null)", "(blank)", "n.d.", "n/d"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "…", ":", "*", "0000-00-00"}
)
"""Missing in a number or time column, in lowercase."""
