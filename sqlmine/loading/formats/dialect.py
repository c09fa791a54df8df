"""What separates a text file's cells."""

import re
from collections import Counter

from sqlmine.loading.formats.files import format_suffix
from sqlmine.loading.formats.text import Text
from sqlmine.loading.hints import AmbiguousError, Hints, Offers, separator_word

DELIMITERS = "\t;,|"  # On a tie, the one least likely to be part of a value.
SNIFFED_LINES = 500
# No rows: the line that tells Excel the delimiter, and the fence that comes with a table copied from Markdown.
PACKAGING = re.compile(r'^(?:"?sep=(.)"?|```\w*) *$', re.MULTILINE)
BRACKETED = r"(?s:\[.*\]|\{.*\}|(?:frozenset|set|c)?\([{'\"].*\))"


def sniffed_lines(text: Text) -> list[str]:
    lines = [line.strip(" ") for line in PACKAGING.sub("", text.start).split("\n") if line.strip()][:SNIFFED_LINES]
    return [line for line in lines if not re.match("[#%@](?![0-9])", line)] or lines


def are_integers(lines: list[str]) -> bool:
    """Whether most lines are as in a FIMI file."""
    return 2 * sum(bool(re.fullmatch(r"[0-9\s]+( -1)?", line)) for line in lines) > len(lines)


def find_delimiter(text: Text, hints: Hints) -> str:
    """One character, or the empty string if each line is one cell."""
    if hints.delimiter is not None:
        return hints.delimiter
    if (declared := PACKAGING.match(text.start.lstrip())) and declared[1]:
        return declared[1]
    lines = sniffed_lines(text)
    if all(re.fullmatch(BRACKETED, line) for line in lines):
        return ""
    is_tabbed = 2 * sum("\t" in line for line in lines) > len(lines)
    if are_integers(lines) and not is_tabbed and any(re.search("[0-9] +-?[0-9]", line) for line in lines):
        return " "
    bare = re.sub('"[^"]*"', "_", "\n".join(lines)).split("\n")
    scores = {delimiter: _score(bare, delimiter) for delimiter in DELIMITERS if delimiter != hints.item_separator}
    best, second, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
    if lines[0].lower() == (hints.item or "").lower() or (hints.item_separator and not scores[best][0]):
        return ""
    if not scores[best][0]:
        return _find_spaces(text, bare, has_quotes=bare != lines)
    if scores[second][0] > 0.8 * scores[best][0] and (scores[best][1] < 0.8 or scores[best] == scores[second]):
        offers: Offers = {("--delimiter", separator_word(mark)): "separates the cells" for mark in (best, second)}
        raise AmbiguousError(text.path, f"its lines have both {best!r} and {second!r}.", offers)
    return best


def find_quote(lines: list[str], delimiter: str) -> str:
    edge = re.escape(delimiter or "\n")
    is_single = all(re.search(rf"(^|{edge}) ?'[^']*'($|{edge})", line) for line in lines)
    return "'" if delimiter and lines and is_single and not re.search(r'["\[({]', "".join(lines)) else '"'


def _find_spaces(text: Text, lines: list[str], has_quotes: bool) -> str:
    """Words are items if they meet different partners. The words of a name, like `whole milk`, do not."""
    spaced = [line for line in lines if " " in line]
    suffix = format_suffix(text.path)
    if not spaced or (suffix == ".csv" and has_quotes):
        return " " if suffix == ".dat" else ","
    if re.search("[、，；]", "".join(lines)):  # noqa: RUF001
        return ""
    distinct = [line.split() for line in set(lines)]
    counts = Counter(word for words in distinct for word in set(words))
    recur = 2 * sum(counts[word] for word in counts if counts[word] > 1) > counts.total()
    if suffix == ".dat" or (suffix != ".csv" and recur and 2 * len(spaced) > len(lines)):
        return " "
    offers: Offers = {("--delimiter", "space"): "each word is a cell", ("--delimiter", "none"): "each line is one cell"}
    raise AmbiguousError(text.path, f"lines such as {spaced[0][:60]!r} have no delimiter but spaces.", offers)


def _score(lines: list[str], delimiter: str) -> tuple[float, float]:
    """The share of lines that have the delimiter, and the share that have it the most usual number of times."""
    counts = Counter(line.count(delimiter) for line in lines)
    del counts[0]
    return counts.total() / len(lines), max(counts.values(), default=0) / len(lines)
