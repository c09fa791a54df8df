"""The recipe's rows, against the same question answered by a self-join."""

from pathlib import Path

from sqlmine.sample_data import load_store

import sqlmine

RECIPE = Path(__file__).parents[2] / "sql" / "what_follows.sql"
SELF_JOIN = """
    SELECT a.product, b.product, count(DISTINCT customer_id) AS customers
    FROM sales a JOIN sales b USING (customer_id)
    WHERE b.sold_on - a.sold_on BETWEEN 1 AND 14
    GROUP BY ALL HAVING 50 * customers >= (SELECT count(DISTINCT customer_id) FROM sales)"""


def test_what_follows():
    with sqlmine.connect() as con:
        load_store(con)
        counts = {(earlier, later): count for earlier, later, count in con.execute(SELF_JOIN).fetchall()}
        buyers = dict(con.execute("SELECT product, count(DISTINCT customer_id) FROM sales GROUP BY ALL").fetchall())
        rows = con.execute(RECIPE.read_text()).fetchall()
    best = sorted(counts, key=lambda pair: (counts.get(pair[::-1], 0) - counts[pair], pair))[:5]
    assert [(*row[:3], row[4]) for row in rows] == [(*pair, counts[pair], counts.get(pair[::-1])) for pair in best]
    assert [row[:2] for row in rows[:2]] == [("seeds", "plant pots"), ("plant pots", "plant food")]
    assert all(abs(confidence - count / buyers[earlier]) < 0.00501 for earlier, _, count, confidence, _ in rows)
