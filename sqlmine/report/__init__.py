"""One HTML page of rules or findings that works offline. Its charts are plain HTML, which the browser lays out."""

from duckdb import DuckDBPyConnection

from sqlmine.errors import MissingExtraError
from sqlmine.report import numbers
from sqlmine.report.contents import Contents, gather
from sqlmine.report.kinds import kind_of
from sqlmine.report.listing import listing_data
from sqlmine.report.request import Input, Mining, Request

try:
    from jinja2 import Environment, PackageLoader, StrictUndefined
except ImportError as error:
    raise MissingExtraError("The report", "report") from error

__all__ = ["Input", "Mining", "Request", "gather", "holds_results", "render"]


def holds_results(con: DuckDBPyConnection, table: str) -> bool:
    """Whether the table has rules or findings, rather than baskets."""
    return kind_of(con.sql(f"FROM {table}").columns) is not None


def render(contents: Contents, title: str) -> str:
    environment = Environment(
        loader=PackageLoader(__name__, "page"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {"whole": numbers.whole, "percent": numbers.percent, "rough": numbers.rough}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("page.html").render(vars(contents), title=title, data=listing_data(contents))
