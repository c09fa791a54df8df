"""One HTML page of findings that works offline."""

from importlib.resources import files

from duckdb import DuckDBPyConnection

from sqlmine.errors import MissingExtraError
from sqlmine.report.findings import find

try:
    from jinja2 import Environment, StrictUndefined
    from plotly.offline import get_plotlyjs

    from sqlmine.report import charts, graph
except ImportError as error:
    raise MissingExtraError("The report", "report") from error


def render_report(con: DuckDBPyConnection, title: str, items_sql: str, rules_sql: str) -> str:
    """`items_sql` gives every single item as `frequent_itemsets` does, and `rules_sql` the rules."""
    findings = find(con, items_sql, rules_sql)
    figures = {
        "items": charts.item_frequencies(findings.items),
        "scatter": charts.support_against_confidence(findings.plotted.rules),
        "graph": graph.rule_graph(findings.strongest.rules),
    }
    page, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(page)
    return template.render(
        title=title,
        findings=findings,
        figures={name: figure.to_plotly_json() for name, figure in figures.items()},
        style=style,
        script=script,
        plotly=get_plotlyjs(),
    )
