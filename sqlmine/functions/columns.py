"""The result columns that several families of functions share. Each measure is written here, once."""

from sqlmine.functions.declaration import GROUP, ITEMS, Columns, plain_columns

SUPPORT = Columns(
    {"group": GROUP, "count": "INTEGER", "baskets": "INTEGER"},
    {"count": "$count", "support": "$count::DOUBLE / nullif($baskets, 0)"},
)
ITEMSET = Columns({"itemset": ITEMS}, {"itemset": "$itemset", "size": "len(_row['itemset'])"})
ITEMSET_COLUMNS = ITEMSET | SUPPORT
BOUNDS = plain_columns(lower_bound="INTEGER", upper_bound="INTEGER")

_EXPECTED = "$antecedent_count * $consequent_count"
SIDE_COUNTS = plain_columns(antecedent_count="INTEGER", consequent_count="INTEGER")
CONFIDENCE_AND_LIFT = Columns(
    {**SUPPORT.fields, **SIDE_COUNTS.fields},
    {
        "confidence": "$count::DOUBLE / nullif($antecedent_count, 0)",
        "lift": f"($count * $baskets)::DOUBLE / nullif({_EXPECTED}, 0)",
    },
)
_LEVERAGE_AND_CONVICTION = Columns(
    {},
    {
        "leverage": f"($count * $baskets - {_EXPECTED})::DOUBLE / nullif($baskets * $baskets, 0)",
        "conviction": "_sqlmine_ratio("
        "$antecedent_count * ($baskets - $consequent_count), $baskets * ($antecedent_count - $count))",
    },
)
RULE_COLUMNS = (
    plain_columns(antecedent=ITEMS, consequent=ITEMS)
    | SUPPORT
    | CONFIDENCE_AND_LIFT
    | _LEVERAGE_AND_CONVICTION
    | SIDE_COUNTS
    | plain_columns(baskets="INTEGER")
)
