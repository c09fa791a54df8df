"""A marimo notebook on the synthetic sample store. Open it with: marimo edit docs/notebook.py"""

import marimo

app = marimo.App()


@app.cell
def _():
    import marimo as mo
    from sqlmine.sample_data import load_store

    import sqlmine

    con = sqlmine.connect()
    load_store(con)
    return con, mo


@app.cell
def _(mo):
    confidence = mo.ui.slider(0.1, 1, step=0.05, value=0.5, show_value=True, label="Least confidence")
    mo.vstack([mo.md("# What sells together in a synthetic store?"), confidence])
    return (confidence,)


@app.cell
def _(con, confidence, mo):
    rules = mo.sql(
        f"""
        SELECT antecedent, p.name AS also_buys, confidence, lift, p.margin::DOUBLE AS margin
        FROM association_rules(sales, order_id, product, min_support := 0.02, min_confidence := {confidence.value}) r
        JOIN products p ON p.sku = r.consequent[1]
        ORDER BY lift DESC
        """,
        engine=con,
    )
    return (rules,)


if __name__ == "__main__":
    app.run()
