"""Names in place of keys. The SQL is in `engine/sql/names.sql`."""

from typing import Annotated

from sqlmine.functions.arguments import Column, Connection, Table
from sqlmine.functions.declaration import sql_function
from sqlmine.options import Expression, Source


@sql_function
def name_items(
    results: Annotated[Table, Source("A table with an itemset, antecedent, consequent or sequence column.")],
    names: Annotated[Table, Source("The table that has the names.")],
    key: Annotated[Column, Expression("Its column or expression that holds the items.")],
    name: Annotated[Column, Expression("Its column or expression that holds their names.")],
    *,
    con: Connection | None = None,
) -> None:
    """The same rows, with names in place of the items."""
