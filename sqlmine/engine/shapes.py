"""What each table function reads besides its source, and the batches in which Python hands its rows to DuckDB."""

from itertools import product

# The columns read from each kind of table argument. The lists come first.
LIST_INPUTS = {
    "patterns": ("itemset",),
    "rules": ("antecedent", "consequent"),
    "summary": ("itemset", "count", "min_count", "summary_rows"),
}
LIST_COLUMNS = ("itemset", "antecedent", "consequent")
DOUBLE_COLUMNS = ("confidence", "lift", "min_support")

_ITEMSETS = ("group", "itemset", "count", "baskets")
SHAPES = {
    "itemsets": _ITEMSETS,
    "summary": (*_ITEMSETS, "lower_bound", "upper_bound", "min_count", "summary_rows"),
    "rules": ("group", "antecedent", "consequent", "count", "antecedent_count", "consequent_count", "baskets"),
    "matches": ("group", "itemset"),
    "recommendations": ("group", "consequent", "rank", "confidence", "lift", "antecedent"),
    "bounds": ("itemset", "lower_bound", "upper_bound"),
    "profile": ("min_support", "min_count", "itemsets"),
}
SHAPE_OF = {
    "frequent_itemsets": "itemsets",
    "closed_itemsets": "itemsets",
    "maximal_itemsets": "itemsets",
    "nonderivable_itemsets": "summary",
    "association_rules": "rules",
    "count_itemsets": "itemsets",
    "score_rules": "rules",
    "matching_baskets": "matches",
    "recommend": "recommendations",
    "expand_itemsets": "itemsets",
    "support_bounds": "bounds",
    "support_profile": "profile",
}
REPORTS_BASKETS = ("matching_baskets", "recommend")  # each basket is then a group, named by its key


def input_columns(function: str, argument: str) -> tuple[str, ...]:
    return LIST_INPUTS[argument] + (("confidence", "lift") if function == "recommend" else ())


def batch_functions(shape: str) -> dict[str, tuple[str, str]]:
    """Name a function for each pair of types in which items and groups can be sent."""
    wires = product(("INTEGER", "BIGINT", "VARCHAR"), ("BIGINT", "VARCHAR"))
    return {f"_sqlmine_{shape}_{item}_{group}".lower(): (item, group) for item, group in wires}


def batch_type(shape: str, item: str, group: str) -> str:
    kinds = dict.fromkeys(LIST_COLUMNS, f"{item}[]") | dict.fromkeys(DOUBLE_COLUMNS, "DOUBLE") | {"group": group}
    fields = (f'"{name}" {kinds.get(name, "INTEGER")}' for name in SHAPES[shape])
    return f"STRUCT({', '.join(fields)})[]"
