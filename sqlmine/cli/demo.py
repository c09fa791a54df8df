"""sqlmine demo"""

from sqlmine.cli import parameters
from sqlmine.cli.database import connection
from sqlmine.cli.formats import Format
from sqlmine.cli.terminal import say, suggested_command

_FINDINGS = """\
SELECT itemset, count, customers, adjusted_lift::DECIMAL(9, 1) AS times_chance
FROM strongest_associations(sales, order_id, product,
                            customer := customer_id, top := 10);"""
_HIGHEST_LIFTS = """\
SELECT antecedent, consequent, count, lift::DECIMAL(9, 1) AS lift
FROM association_rules(sales, order_id, product, min_support := 0.01)
WHERE antecedent < consequent ORDER BY lift DESC LIMIT 4;"""
_STEPS = {
    "A synthetic store has the tables sales, products, stores and customers.\nWhat sells together?": _FINDINGS,
    "\nLift alone would mislead. Each of its best pairs is one customer's habit:": _HIGHEST_LIFTS,
}


def demo(db: parameters.Database = None) -> None:
    """Mine a small synthetic store. With --db, keep its tables."""
    from sqlmine.cli.statements import print_results
    from sqlmine.sample_data import load_store

    with connection(db) as con:
        load_store(con)
        for remark, query in _STEPS.items():
            say(f"{remark}\n\n{query}\n")
            print_results(con, query, Format.table, limit=None)
    if db is None:
        say("\nTo keep the store and query it: sqlmine demo --db shop.duckdb")
    else:
        say(f"\nTo query the store yourself: {suggested_command('sql', '--db', db)}")
