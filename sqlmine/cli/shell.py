"""The interactive SQL shell."""

from contextlib import suppress
from difflib import get_close_matches

import duckdb
from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.key_binding.bindings.named_commands import get_by_name
from prompt_toolkit.lexers import PygmentsLexer
from pygments.lexers.sql import SqlLexer

from sqlmine.cli.completion import SqlCompleter
from sqlmine.cli.files_in_sql import BASKETS, IMPORT, split_commands
from sqlmine.cli.formats import Format
from sqlmine.cli.interrupts import is_interrupt
from sqlmine.cli.statements import print_results
from sqlmine.cli.terminal import complain, say, user_errors
from sqlmine.errors import OptionError
from sqlmine.functions import FUNCTIONS

_GREETING = "End a statement with a semicolon. Tab completes. Also: .help [FUNCTION], .tables, .import, .baskets, .quit"


def is_complete(text: str) -> bool:
    """Whether Enter runs the text: a dot command, or SQL whose last token is a semicolon."""
    _, text = split_commands(text)
    if text.lstrip().startswith("."):
        return True
    starts = [start for start, kind in duckdb.tokenize(text) if kind.name != "comment"]
    return not starts or text.encode()[starts[-1] :].startswith(b";")


def _run_on_enter() -> KeyBindings:
    keys = KeyBindings()
    complete = Condition(lambda: is_complete(get_app().current_buffer.text))
    keys.add("enter", filter=has_focus(DEFAULT_BUFFER) & complete)(get_by_name("accept-line"))
    return keys


def help_text(name: str | None) -> str:
    if name is None:
        return "\n".join([*(f"{name:<22} {function.summary}" for name, function in FUNCTIONS.items()), "", _GREETING])
    if name not in FUNCTIONS:
        candidates = get_close_matches(name, FUNCTIONS) or FUNCTIONS
        raise OptionError(f"Unknown function {name!r}. Candidates: {', '.join(candidates)}.")
    function = FUNCTIONS[name]
    options = (f"  {name:<20} {option.help}" for name, option in function.declared.items())
    return "\n".join([function.usage, function.summary, *options])


def _history() -> FileHistory:
    path = user_state_path("sqlmine", ensure_exists=True) / "history"
    path.touch(mode=0o600)  # statements may hold secrets
    return FileHistory(path)


def _run(con: duckdb.DuckDBPyConnection, text: str, output_format: Format, limit: int | None) -> None:
    match text.rstrip("; \n").split():
        case [".quit" | ".exit"]:
            raise EOFError
        case [".help", *names]:
            print(help_text(names[0].lower() if names else None))
        case [".tables"]:
            print_results(con, "SHOW TABLES", output_format, limit)
        case [command, *_] if command.startswith(".") and command not in (BASKETS, IMPORT):
            raise OptionError(f"Unknown command {command}. {_GREETING}")
        case _:
            print_results(con, text, output_format, limit)


def run_shell(con: duckdb.DuckDBPyConnection, output_format: Format, limit: int | None) -> None:
    completer = SqlCompleter()
    session: PromptSession[str] = PromptSession(
        "sqlmine> ",
        prompt_continuation="     ... ",
        multiline=True,
        key_bindings=_run_on_enter(),
        history=_history(),
        completer=completer,
        complete_while_typing=False,
        lexer=PygmentsLexer(SqlLexer),
    )
    say(_GREETING)
    while True:
        try:
            with suppress(duckdb.Error):  # a failed transaction answers nothing until it is rolled back
                completer.read_catalog(con)
            _run(con, session.prompt(), output_format, limit)
        except EOFError:
            return
        except BaseException as error:
            if is_interrupt(error):
                say("Interrupted.")
            elif isinstance(error, user_errors()):
                complain(error)
            else:
                raise
