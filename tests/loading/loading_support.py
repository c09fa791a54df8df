from pathlib import Path

from sqlmine.loading import AmbiguousError, load
from sqlmine.loading.formats.grid import SAMPLE_ROWS

DATA = Path(__file__).parents[2].parent / "shared" / "data"
LONG = "order_id,product\n1,tea\n1,jam\n2,tea\n"
TEA = [["jam", "tea"], ["tea"]]
MANY = 3 * SAMPLE_ROWS
SWITCHES = {"header", "id_column", "fill_down"}


def baskets_of(con, source):
    pairs = f"SELECT {source.basket or 'rowid'} AS b, unnest([{source.item}], max_depth := 2) AS i FROM {source.table}"
    query = f"SELECT list_sort(list_distinct(list(i))) FROM ({pairs}) WHERE b IS NOT NULL GROUP BY b ORDER BY b"
    return [items for (items,) in con.execute(query).fetchall()]


def as_options(words):
    """The keyword arguments for the words that a question offers."""
    options, words = {}, list(words)
    while words:
        name = words.pop(0)[2:].replace("-", "_")
        if name.removeprefix("no_") in SWITCHES:
            options[name.removeprefix("no_")] = not name.startswith("no_")
        elif name in ("basket", "ignore", "present"):
            options.setdefault(name, []).append(words.pop(0))
        else:
            options[name] = int(words.pop(0)) if name == "skip" else words.pop(0)
    return options


def readings(con, files, **options):
    """The baskets of the plain reading, or else of each reading that the questions lead to."""
    try:
        yield baskets_of(con, load(con, files, "t", replace=True, **options))
    except AmbiguousError as question:
        for words in question.offers:
            answer = options | as_options(words)
            assert answer != options, question
            yield from readings(con, files, **answer)
