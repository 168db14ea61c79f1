"""The exceptions for errors that the user can correct."""


class InputError(ValueError):
    """Invalid input. The message states the cause and, if there is one, the remedy."""


class NoRowsError(InputError):
    """A file is empty, or has only a header. A glob skips such a file."""
