"""What the report shows, each part with the SQL that gives it. Only a few thousand rows ever leave DuckDB."""

from dataclasses import dataclass
from typing import NamedTuple

from duckdb import DuckDBPyConnection

_HEADLINES = 4

_PROFILE = """\
SELECT coalesce(round(any_value(count / support)), 0)::BIGINT AS baskets, count(*) AS items,
       coalesce(sum(support), 0) AS items_per_basket, (SELECT count(*) FROM report_rules) AS rules
FROM report_items"""

_ITEMS = """\
SELECT itemset[1]::VARCHAR AS item, count, support
FROM report_items ORDER BY count DESC, itemset LIMIT 20"""

_RULES = """\
SELECT antecedent::VARCHAR[] AS antecedent, consequent::VARCHAR[] AS consequent,
       count, support, confidence, lift, leverage * baskets AS above_chance
FROM {}
ORDER BY leverage DESC, confidence DESC, len(antecedent), antecedent, consequent"""

_STRONGEST = """\
(FROM report_rules WHERE lift > 1 ORDER BY leverage DESC, antecedent, consequent LIMIT 1000)
QUALIFY 1 = row_number() OVER (  -- one rule for each combination of items
    PARTITION BY list_sort(antecedent || consequent) ORDER BY leverage DESC, confidence DESC, antecedent)"""

_LISTED = """\
((FROM report_rules ORDER BY leverage DESC, antecedent, consequent LIMIT 1000)
     UNION (FROM report_rules ORDER BY lift DESC, antecedent, consequent LIMIT 1000))"""

_PLOTTED = """\
((FROM report_rules ORDER BY lift DESC, antecedent, consequent LIMIT 500)
     UNION (FROM report_rules ORDER BY count DESC, antecedent, consequent LIMIT 500)
     UNION (FROM report_rules ORDER BY hash(antecedent, consequent) LIMIT 2000))"""


class Profile(NamedTuple):
    baskets: int
    items: int
    items_per_basket: float
    rules: int


class Item(NamedTuple):
    name: str
    baskets: int
    support: float


class Rule(NamedTuple):
    antecedent: list[str]
    consequent: list[str]
    baskets: int
    support: float
    confidence: float
    lift: float
    above_chance: float

    @property
    def items(self) -> list[str]:
        return self.antecedent + self.consequent


class Selection(NamedTuple):
    sql: str
    rules: list[Rule]


@dataclass(frozen=True)
class Findings:
    mining_sql: str
    profile: Profile
    items: list[Item]
    strongest: Selection
    listed: Selection
    plotted: Selection
    profile_sql: str = _PROFILE
    items_sql: str = _ITEMS

    @property
    def headlines(self) -> list[Rule]:
        """The strongest rules that share no item, so that each tells something new."""
        chosen: list[Rule] = []
        for rule in self.strongest.rules:
            if all(set(rule.items).isdisjoint(earlier.items) for earlier in chosen):
                chosen.append(rule)
        return chosen[:_HEADLINES]


def find(con: DuckDBPyConnection, items_sql: str, rules_sql: str) -> Findings:
    def select(sql: str) -> Selection:
        return Selection(sql, [Rule(*row) for row in con.sql(sql).fetchall()])

    mining_sql = (
        f"CREATE OR REPLACE TEMP TABLE report_rules AS\n{rules_sql};\n\n"
        f"CREATE OR REPLACE TEMP TABLE report_items AS\n{items_sql}"
    )
    con.execute(mining_sql)
    return Findings(
        mining_sql,
        profile=Profile(*con.sql(_PROFILE).fetchall()[0]),
        items=[Item(*row) for row in con.sql(_ITEMS).fetchall()],
        strongest=select(_RULES.format(_STRONGEST) + " LIMIT 24"),
        listed=select(_RULES.format(_LISTED)),
        plotted=select(_RULES.format(_PLOTTED)),
    )
