"""From baskets, whose items repeat and come in any order, to the conditional database of each group's root."""

from typing import Annotated, NamedTuple

import numpy as np

from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, LongsIn, Record, kernel, record_type, records, step
from sqlmine.kernels.support.machine import view, views
from sqlmine.kernels.support.sorting import sort_into
from sqlmine.kernels.values.layout import Database, Goal, Nodes
from sqlmine.kernels.values.sparse import bound_row

FREE, REQUIRED, EXCLUDED = range(3)  # an item's role

WEIGHT = record_type(
    bound=np.int64,  # the positive values in all the baskets that hold the item
    count=np.int32,
    item=np.int32,
)
SUM = record_type(
    bound=np.int64,
    count=np.int32,
    after_basket=np.int32,  # one more than the last basket that was added, so that none is added twice
)
Weights = Annotated[Record, records(WEIGHT)]
Sums = Annotated[Record, records(SUM)]


class Sales(NamedTuple):
    """Basket b is the lines from `offsets[b]` to `offsets[b + 1]`, and group g the baskets from `groups[g]`."""

    offsets: LongsIn
    items: IntsIn  # by line
    values: LongsIn  # by line
    groups: LongsIn
    is_selected: IntsIn  # by basket: whether it holds all the required items
    roles: IntsIn  # by item


class Gathered(NamedTuple):
    """One basket on its way to a row: its kept items, once each and in no order."""

    slot_of: Ints  # by item; -1 for those that the group does not keep
    place_of: Ints  # by slot, in the two arrays below; out of date for a slot that the basket lacks
    slots: Longs
    values: Longs
    ascending: Longs  # the same slots, sorted


@step
def _basket_bound(sales: Sales, basket: int) -> int:
    bound = 0
    for line in range(sales.offsets[basket], sales.offsets[basket + 1]):
        bound += max(sales.values[line], 0) * (sales.roles[sales.items[line]] != EXCLUDED)
    return bound


@kernel
def weigh_items(sales: Sales, sums: Sums, weights: Weights, starts: Longs) -> None:
    """List the items of each group's selected baskets, those of group g from `weights[starts[g]]`.

    `sums` is zero for every item, and `weights` has one place to spare."""
    n_groups, sales, found = len(sales.groups) - 1, views(sales), 0
    for group in range(n_groups):
        for basket in range(sales.groups[group], sales.groups[group + 1]):
            if not sales.is_selected[basket]:
                continue
            bound = _basket_bound(sales, basket)
            for line in range(sales.offsets[basket], sales.offsets[basket + 1]):
                total = sums[sales.items[line]]
                if total.after_basket <= basket:
                    weights[found].item = sales.items[line]
                    found += total.count == 0
                    total.bound, total.count, total.after_basket = total.bound + bound, total.count + 1, basket + 1
        for at in range(starts[group], found):
            weight, total = weights[at], sums[weights[at].item]
            weight.bound, weight.count, total.bound, total.count = total.bound, total.count, 0, 0
        starts[group + 1] = found


@step
def _gather(sales: Sales, basket: int, gathered: Gathered) -> tuple[int, int]:
    """Add up the basket's lines by item. Return the number of kept items, and the value of the required ones."""
    length, head_value = 0, 0
    for line in range(sales.offsets[basket], sales.offsets[basket + 1]):
        slot, value = gathered.slot_of[sales.items[line]], sales.values[line]
        if slot < 0:
            head_value += value * (sales.roles[sales.items[line]] == REQUIRED)
        elif (gathered.place_of[slot] < length) & (gathered.slots[gathered.place_of[slot]] == slot):
            gathered.values[gathered.place_of[slot]] += value
        else:
            gathered.place_of[slot], gathered.slots[length], gathered.values[length] = length, slot, value
            length += 1
    return length, head_value


@step
def _write_row(sales: Sales, basket: int, gathered: Gathered, database: Database) -> None:
    length, head_value = _gather(sales, basket, gathered) if sales.is_selected[basket] else (0, 0)
    row = database.rows[basket]
    row.head_value, row.start, row.length, row.count = head_value, sales.offsets[basket], length, 1
    slots, values = view(database.slots, row.start), view(database.values, row.start)
    sort_into(gathered.slots, length, gathered.ascending)
    for place in range(length):
        slot = gathered.ascending[place]
        slots[place], values[place] = slot, gathered.values[gathered.place_of[slot]]


@kernel
def write_rows(sales: Sales, gathered: Gathered, roots: Nodes, database: Database, first: int, end: int) -> None:
    """Turn the baskets from `first` to `end`, which belong to these roots, into rows in the same places.

    The roots have their columns, with item codes as labels."""
    sales, gathered, database = views(sales), views(gathered), views(database)
    for root in roots:
        for at in range(root.first_column, root.end_column):
            gathered.slot_of[database.columns[at].label] = at - root.first_column
        for basket in range(max(root.first_row, first), min(root.end_row, end)):
            _write_row(sales, basket, gathered, database)
        for at in range(root.first_column, root.end_column):
            gathered.slot_of[database.columns[at].label] = -1


@kernel
def bound_rows(roots: Nodes, database: Database, goal: Goal, largest: Longs, first: int, end: int) -> None:
    """Add those rows to their roots' values and columns."""
    database = views(database)
    for root in roots:
        for number in range(max(root.first_row, first), min(root.end_row, end)):
            root.value += database.rows[number].head_value
            bound_row(database, root, number, goal, view(largest, 0))
