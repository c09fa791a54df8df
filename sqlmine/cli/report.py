"""sqlmine report"""

from pathlib import Path
from typing import Annotated, Any

import typer

from sqlmine.cli import parameters
from sqlmine.cli.database import connection
from sqlmine.cli.reading import ReadingOptions, reading_options
from sqlmine.cli.terminal import progress, say

_DEFAULT_TOP = 1000


@parameters.mining_options("association_rules", without="per")
@reading_options
def report(
    source: parameters.Source,
    output: Annotated[Path, typer.Option(help="The .html file to write.", dir_okay=False)],
    db: parameters.Database = None,
    title: Annotated[str | None, typer.Option(help="What the page calls the data. Default: its name.")] = None,
    threads: parameters.Threads = None,
    memory_limit: parameters.MemoryLimit = None,
    scheduler: parameters.Scheduler = None,
    *,
    reading: ReadingOptions,
    **options: Any,
) -> None:
    """Write the findings as one HTML page that works offline.

    With no threshold, it takes the 1,000 most common rules.
    """
    from sqlmine.cli.baskets import open_baskets
    from sqlmine.cli.output import check_output, replacing
    from sqlmine.report import render_report

    if all(options[name] is None for name in parameters.THRESHOLDS):
        options["top"] = _DEFAULT_TOP
    options = parameters.checked_options("association_rules", options)
    check_output(output, (".html", ".htm"), source)

    with connection(db, read_only=True, threads=threads, memory_limit=memory_limit, scheduler=scheduler) as con:
        baskets = open_baskets(con, source, reading)
        items_sql = baskets.call("frequent_itemsets", min_count=1, max_size=1)
        rules_sql = baskets.call("association_rules", **options)
        with progress(con, "Mining"):
            page = render_report(con, title or Path(source).name, items_sql, rules_sql)
    with replacing(output) as scratch:
        scratch.write_text(page, "utf-8")
    say(f"Wrote {output}.")
