"""The functions that need no job. Their SQL is in `engine/sql/scalars.sql`."""

from sqlmine.functions.arguments import Connection
from sqlmine.functions.declaration import sql_function


@sql_function
def sqlmine_last_run(*, con: Connection | None = None) -> None:
    """What the last call on this connection read and did."""


@sql_function
def sub_belongs(itemset: list, sets: list) -> None:
    """Whether some member of sets contains itemset."""


@sql_function
def sub_contains(outer_sets: list, inner_sets: list) -> None:
    """Whether all inner_sets sub-belong to outer_sets."""


@sql_function
def sub_intersection(a: list, b: list) -> None:
    """The maximal itemsets that sub-belong to both."""


@sql_function
def sub_union(a: list, b: list) -> None:
    """The maximal itemsets that sub-belong to either."""


@sql_function
def rule_measures(count: int, antecedent_count: int, consequent_count: int, baskets: int) -> None:
    """Nine more measures of a rule, as a struct."""


@sql_function
def fisher_p(count: int, antecedent_count: int, consequent_count: int, baskets: int) -> None:
    """The one-sided p-value of Fisher's exact test."""


@sql_function
def fisher_log_p(count: int, antecedent_count: int, consequent_count: int, baskets: int) -> None:
    """The natural logarithm of fisher_p, which ranks rules whose p-values are too small to hold."""
