"""Each item's best partners, and each basket's best offers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Unpack

from sqlmine.functions.arguments import Basket, Counting, Item, ItemList, Limits, SourceTable, Table
from sqlmine.functions.columns import CONFIDENCE_AND_LIFT
from sqlmine.functions.declaration import ITEMS, Advice, Columns, Command, plain_columns, table_function
from sqlmine.functions.patterns import BASKET, FEWER, SIDES
from sqlmine.options import Items, TableInput, Value, flag, one_of, whole

if TYPE_CHECKING:
    from sqlmine.mining.job import Job, Result


class PartnerOptions(Counting, total=False):
    min_count: Annotated[int | None, Value("Least number of baskets.", whole())]
    excluding: Annotated[ItemList, Items("Keep rows that have none of these items.")]
    antecedent_in: Annotated[ItemList, Items("Antecedents draw only on these items.")]
    consequent_in: Annotated[ItemList, Items("Consequents draw only on these items.")]


def _partners(
    source: SourceTable,
    basket: Basket = None,
    item: Item = None,
    *,
    top: Annotated[int, Value("Keep this many partners of each item.", whole(), 10)] = 10,
    **options: Unpack[PartnerOptions],
) -> None: ...


@table_function(
    _partners,
    plain_columns(antecedent=ITEMS, consequent=ITEMS, rank="INTEGER", score="DOUBLE", count="INTEGER")
    | CONFIDENCE_AND_LIFT,
    advice=Advice(("min_count := 5",), "a lower top, or antecedent_in for some items at a time"),
    command=Command("partners", "antecedent, rank", "No two items share a basket under these options."),
)
def also_bought(job: Job) -> Result:
    """Each item's best partners, as one-to-one rules."""
    from sqlmine.mining.offers.partners import PartnerSettings, best_partners

    return job.result(best_partners(job.partitions, job.census, job.settings(PartnerSettings)))


_MEASURES = (("confidence", "DOUBLE"), ("lift", "DOUBLE"), ("score", "DOUBLE"))
_RANK_BY = Value(
    "Rank an item by the confidence of its best rule, or by the sum of its rules' score.",
    one_of("confidence", "score"),
    "confidence",
)


def _recommend(
    rules: Annotated[Table, TableInput("A table of rules, with confidence and lift.", SIDES, _MEASURES, ("score",))],
    source: SourceTable,
    basket: Basket = None,
    item: Item = None,
    *,
    top: Annotated[int, Value("Offer each basket this many items.", whole(), 3)] = 3,
    rank_by: Annotated[str, _RANK_BY] = "confidence",
    fill: Annotated[bool, Value("Top each basket up with the commonest items that it lacks.", flag, False)] = False,
    **options: Unpack[Limits],
) -> None: ...


_OFFERS = (
    BASKET
    | Columns({"consequent": ITEMS}, {"item": "$consequent[1]"})
    | plain_columns(rank="INTEGER", confidence="DOUBLE", lift="DOUBLE", antecedent=ITEMS)
)


@table_function(_recommend, _OFFERS, advice=FEWER, reports_baskets=True)
def recommend(job: Job) -> Result:
    """The items each basket lacks, by its rules."""
    from sqlmine.mining.offers import recommending

    choice = job.options["top"], job.options["rank_by"], job.options["fill"]
    return job.result(recommending.recommend(job.partitions, job.tables["rules"], *choice, job.allowance()))
