"""Exceptions whose message is meant for the user: it names the cause and the way out."""


class SqlmineError(Exception):
    """Base of every error that sqlmine raises on purpose."""


class OptionError(SqlmineError):
    """An argument is missing, out of range or of the wrong kind."""


class InputError(SqlmineError):
    """A table or file cannot be read as what it was given for."""


class LimitError(SqlmineError):
    """The job does not fit a stated limit, the memory limit or the disk."""


class MissingExtraError(SqlmineError):
    """An optional dependency is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f'{feature} needs the "{extra}" extra. In the sqlmine checkout, run: pip install -e ".[{extra}]"'
        )
