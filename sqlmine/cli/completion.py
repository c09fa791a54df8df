"""What the shell offers on Tab."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from sqlmine.cli.terminal import printable
from sqlmine.engine.quoting import identifier
from sqlmine.functions import FUNCTIONS

_NAMES = """
    SELECT DISTINCT name, kind,
        regexp_full_match(name, '[A-Za-z_][A-Za-z0-9_]*')
        AND lower(name) NOT IN (SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category = 'reserved')
    FROM duckdb_columns(), (VALUES (table_name, 'table'), (column_name, 'column')) names(name, kind)
    WHERE NOT internal ORDER BY kind DESC, name
"""


class SqlCompleter(Completer):
    """Our functions, the options of those in the statement, and the database's tables and columns."""

    def __init__(self) -> None:
        self._catalog: list[tuple[str, str, str]] = []

    def read_catalog(self, con: DuckDBPyConnection) -> None:
        self._catalog = [
            (name, name if plain else identifier(name), kind) for name, kind, plain in con.sql(_NAMES).fetchall()
        ]

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.get_word_before_cursor().lower()
        called = [function for name, function in FUNCTIONS.items() if name in document.text_before_cursor.lower()]
        options = {name: option for function in called for name, option in function.options.items()}
        candidates = [
            *((name, f"{name} := ", option.help) for name, option in options.items()),
            *((name, name, function.summary) for name, function in FUNCTIONS.items()),
            *self._catalog,
        ]
        for name, text, meaning in candidates:
            if name.lower().startswith(typed):
                yield Completion(text, -len(typed), display=printable(name), display_meta=meaning)
