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


def demo(db: parameters.Database = None) -> None:
    """Mine a small synthetic store. With --db, keep its tables."""
    from sqlmine.cli.statements import print_results
    from sqlmine.kernels.itemsets.frequent import search_frequent
    from sqlmine.kernels.rules.splitting import split_itemsets
    from sqlmine.kernels.support.ahead import compile_aside
    from sqlmine.sample_data import load_store

    with connection(db) as con:
        load_store(con)
        wait_for_rule_kernels = compile_aside(search_frequent, split_itemsets)
        say("A synthetic store has the tables sales, products, stores and customers.")
        say(f"What sells together?\n\n{_FINDINGS}\n")
        print_results(con, _FINDINGS, Format.table, limit=None)
        say(f"\nLift alone would mislead. Each of its best pairs is one customer's habit:\n\n{_HIGHEST_LIFTS}\n")
        wait_for_rule_kernels()
        print_results(con, _HIGHEST_LIFTS, Format.table, limit=None)
    if db is None:
        say("\nTo keep the store and query it: sqlmine demo --db shop.duckdb")
    else:
        say(f"\nTo query the store yourself: {suggested_command('sql', '--db', db)}")
