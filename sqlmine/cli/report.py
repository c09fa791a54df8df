"""sqlmine report"""

from pathlib import Path
from typing import Annotated, Any

import typer

from sqlmine.cli import parameters
from sqlmine.cli.database import connection
from sqlmine.cli.reading import ReadingOptions, reading_options
from sqlmine.cli.terminal import progress, say
from sqlmine.errors import OptionError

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
    """Write one HTML page that works offline.

    With no threshold, it takes the 1,000 most common rules. A SOURCE that holds rules or findings is shown as it is.
    """
    from sqlmine.cli.output import check_output, replacing
    from sqlmine.cli.report_inputs import basket_input, results_input
    from sqlmine.report import Mining, Request, gather, render

    given = [name for name, value in options.items() if value is not None]
    if not set(given) & set(parameters.THRESHOLDS):
        options["top"] = _DEFAULT_TOP
    function = "association_rules"
    options = parameters.checked_options(function, options)
    check_output(output, (".html", ".htm"), source)

    with connection(db, read_only=True, threads=threads, memory_limit=memory_limit, scheduler=scheduler) as con:
        rows: Mining | str
        if shown := results_input(con, source, reading):
            if given:
                raise OptionError(
                    f"{source} holds results, which are shown as they are, so {parameters.flag(given[0])} has no use. "
                    "Leave it out, and choose the rows in SQL."
                )
            rows = shown.sql
        else:
            baskets, shown = basket_input(con, source, reading)
            rows = Mining(baskets.call, function, options)
        with progress(con, "Mining"):
            contents = gather(con, Request(rows, [shown], db.name if db else None))
    with replacing(output) as scratch:
        scratch.write_text(render(contents, title or Path(source).name), "utf-8")
    if contents.why_empty:
        say(f"Nothing was found. {contents.why_empty}")
    say(f"Wrote {output}.")
