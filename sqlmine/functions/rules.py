"""Association rules."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Unpack

from sqlmine.functions.advice import MAX_SIZE, TOP, raising_min_count
from sqlmine.functions.arguments import Basket, Item, RankedOptions, RuleFilters, SourceTable
from sqlmine.functions.columns import RULE_COLUMNS
from sqlmine.functions.declaration import Command, table_function
from sqlmine.options import Value, flag

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result


class RuleOptions(RankedOptions, RuleFilters, total=False):
    prune_redundant: Annotated[
        bool | None, Value("Drop a rule when a smaller antecedent is at least as confident.", flag)
    ]


def _rules(source: SourceTable, basket: Basket = None, item: Item = None, **options: Unpack[RuleOptions]) -> None: ...


@table_function(
    _rules,
    RULE_COLUMNS,
    needs_threshold=True,
    advice=raising_min_count(TOP, MAX_SIZE, otherwise="closed_itemsets, a condensed form"),
    command=Command("rules", "lift DESC, count DESC, antecedent, consequent"),
)
def association_rules(job: Job) -> Result:
    """Rules, with confidence, lift and more."""
    from sqlmine.mining.rules.association import RuleMiner
    from sqlmine.mining.rules.splitting import RuleSettings

    return job.result(RuleMiner(job.partitions, job.census, job.request(), job.settings(RuleSettings)).rules())
