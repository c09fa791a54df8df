"""sqlmine demo"""

from sqlmine.cli import parameters
from sqlmine.cli.database import connection
from sqlmine.cli.formats import Format
from sqlmine.cli.terminal import say, suggested_command

_QUERY = """\
SELECT r.antecedent AS bought, p.name AS also_buys,
       r.confidence::DECIMAL(3, 2) AS confidence,
       r.lift::DECIMAL(9, 1) AS lift, p.margin
FROM association_rules(sales, order_id, product, min_support := 0.02,
                       min_confidence := 0.5, max_size := 2) r
JOIN products p ON p.sku = r.consequent[1]
ORDER BY r.lift DESC, bought LIMIT 12;"""


def demo(db: parameters.Database = None) -> None:
    """Mine a small synthetic store. With --db, keep its tables."""
    from sqlmine.cli.statements import print_results
    from sqlmine.sample_data import load_store

    with connection(db) as con:
        load_store(con)
        say("A synthetic store has the tables sales, products, stores and customers. What sells together?")
        say(f"\n{_QUERY}\n")
        print_results(con, _QUERY, Format.table, limit=None)
    if db is None:
        say("\nTo keep the store and query it: sqlmine demo --db shop.duckdb")
    else:
        say(f"\nTo query the store yourself: {suggested_command('sql', '--db', db)}")
