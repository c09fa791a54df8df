"""Data of shapes and sizes that the public sets lack. DuckDB's `hash` is the source of chance, so it is repeatable."""

from pathlib import Path

import duckdb

from benchmarks.bench import Bench

BASE, BASE_BASKETS, BASE_ITEMS = "T10I4D100K", 100_000, 1000


def uniform(*keys: str) -> str:
    """Return SQL for a number in [0, 1) that depends only on `keys`."""
    # Hashing text mixes the keys well; the hash of several integers is nearly linear in each.
    return f"(hash(concat_ws(':', {', '.join(keys)})) / 2.0 ^ 64)"


def long_tailed_rows(n_baskets: int, longest: int, n_items: int) -> str:
    return f"""
        SELECT basket, floor({n_items} * {uniform("basket", "slot")} ^ 3) AS item
        FROM range({n_baskets}) b(basket), range({longest}) s(slot) WHERE slot <= hash(basket) % {longest}"""


SHAPES = {
    # Sixty samples of 3,000 genes, which switch on in modules of twenty, with noise.
    "genes": f"""
        SELECT basket, item FROM range(60) b(basket), range(3000) i(item)
        WHERE {uniform("basket", "item")} < if({uniform("'module'", "basket", "item // 20")} < 0.25, 0.8, 0.08)""",
    "short_baskets": long_tailed_rows(10_000_000, 3, 2000),
    "huge_among_small": f"""
        {long_tailed_rows(100_000, 15, 5000)} UNION ALL
        SELECT basket, item FROM range(-5, 0) b(basket), range(5000) i(item) WHERE {uniform("basket", "item")} < 0.4""",
}


def shape(bench: Bench, name: str) -> Path:
    rows = f"SELECT DISTINCT basket::INTEGER AS basket, item::INTEGER AS item FROM ({SHAPES[name]}) ORDER BY ALL"
    return bench.parquet(name, rows)


def noisy_copies(bench: Bench, data: str, copies: int) -> Path:
    """Return baskets that rarely merge: each is two of the base data's, with a fifth of their rows dropped."""
    base = bench.sales(data)
    ((n,),) = duckdb.execute(f"SELECT max(basket) FROM '{base}'").fetchall()
    return bench.parquet(
        f"noisy_{data}_{copies}",
        f"""SELECT b AS basket, i AS item
            FROM (SELECT r * {n} + unnest([b, (b * 7 + r * 1009) % {n}]) AS b, i
                  FROM (SELECT basket - 1 AS b, item AS i FROM '{base}') t, range({copies}) x(r))
            WHERE hash(b, i) % 10 < 8""",
    )


def scattered_copies(bench: Bench, copies: int, rare_items: int) -> Path:
    """Return the base data `copies` times over, plus a rare item in each basket, with each basket's rows far apart.

    Every lap writes each base row once, to a copy of the row's own choosing, so nothing large is sorted."""
    return bench.parquet(
        f"scattered_{copies}_{rare_items}",
        f"""WITH base AS MATERIALIZED (
                SELECT basket - 1 AS original, item, hash(basket, item) % {copies} AS shift
                FROM (FROM '{bench.sales(BASE)}' UNION ALL SELECT range + 1, NULL FROM range({BASE_BASKETS}))
                ORDER BY hash(concat(basket, ':', item))),
            copied AS ({" UNION ALL ".join(f"SELECT *, {lap} AS lap FROM base" for lap in range(copies))})
            SELECT ((lap + shift) % {copies} * {BASE_BASKETS} + original)::INTEGER AS basket,
                   coalesce(item, {BASE_ITEMS} + basket % {rare_items})::INTEGER AS item
            FROM copied""",
    )
