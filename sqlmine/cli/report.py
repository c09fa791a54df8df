"""sqlmine report"""

from pathlib import Path
from typing import Annotated, Any

import typer

from sqlmine.cli import parameters
from sqlmine.cli.database import connection
from sqlmine.cli.names import NameColumn, NameKey, Names, open_lookup
from sqlmine.cli.reading import ReadingOptions, reading_options
from sqlmine.cli.terminal import progress, say
from sqlmine.errors import OptionError
from sqlmine.functions import FUNCTIONS
from sqlmine.shell_words import flag

_RULES, _FINDINGS = "association_rules", "strongest_associations"


def _search(given: dict[str, Any], wants_findings: bool) -> tuple[str, dict[str, Any]]:
    """The function and its options. A threshold means rules, unless some option is only for findings."""
    for_rules, for_findings = (given.keys() - set(FUNCTIONS[other].options) for other in (_FINDINGS, _RULES))
    has_threshold = any(name in given for name in parameters.THRESHOLDS)
    if wants_findings or for_findings or not (has_threshold or for_rules):
        if for_rules:
            theirs = flag(min(for_findings, default="findings"))
            raise OptionError(f"{flag(min(for_rules))} is for rules, and {theirs} for findings. Drop one.")
        return _FINDINGS, {"top": 100} | given
    return _RULES, given if has_threshold else given | {"top": 1000}


@parameters.mining_options(_RULES, _FINDINGS, without="per")
@reading_options
def report(
    source: parameters.Source,
    output: Annotated[Path, typer.Option(help="The .html file to write.", dir_okay=False)],
    db: parameters.Database = None,
    title: Annotated[str | None, typer.Option(help="What the page calls the data. Default: its name.")] = None,
    findings: Annotated[bool, typer.Option("--findings", help="Show findings, even with a threshold.")] = False,
    names: Names = None,
    name_key: NameKey = None,
    name_column: NameColumn = None,
    threads: parameters.Threads = None,
    memory_limit: parameters.MemoryLimit = None,
    scheduler: parameters.Scheduler = None,
    *,
    reading: ReadingOptions,
    **options: Any,
) -> None:
    """Write one HTML page that works offline.

    It shows the strongest associations or, with a threshold, rules. A SOURCE that holds either is shown as it is.
    """
    from sqlmine.cli.output import check_output, replacing
    from sqlmine.cli.report_inputs import basket_input, names_input, results_input
    from sqlmine.report import Mining, Request, gather, render

    given = {name: value for name, value in options.items() if value is not None}
    function, options = _search(given, findings)
    options = parameters.checked_options(function, options)
    check_output(output, (".html", ".htm"), source)

    with connection(db, read_only=True, threads=threads, memory_limit=memory_limit, scheduler=scheduler) as con:
        lookup = open_lookup(con, names, name_key, name_column, reading.get("item"))
        rows: Mining | str
        if shown := results_input(con, source, reading):
            if given:
                raise OptionError(
                    f"{source} holds results, which are shown as they are, so {flag(min(given))} "
                    "has no use. Leave it out, and choose the rows in SQL."
                )
            rows = shown.sql
        else:
            baskets, shown = basket_input(con, source, reading)
            rows = Mining(baskets.call, function, options)
        inputs = [shown, names_input(con, names, lookup.table)] if names and lookup else [shown]
        with progress(con, "Mining"):
            contents = gather(con, Request(rows, inputs, db.name if db else None, lookup.call if lookup else None))
    with replacing(output) as scratch:
        scratch.write_text(render(contents, title or Path(source).name), "utf-8")
    if contents.why_empty:
        say(f"Nothing was found. {contents.why_empty}")
    say(f"Wrote {output}.")
