"""Commands and options in messages, written so that they can be pasted into the user's shell."""

import shlex
import sys

import mslex


def shell_words(*words: object) -> str:
    """Join the words, quoted for cmd.exe on Windows, where a single quote is no quote, and else for a POSIX shell."""
    join = mslex.join if sys.platform == "win32" else shlex.join
    return join(list(map(str, words)))


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
