"""Report a node's itemsets: its head with any of its perfect items.

All of them have the node's baskets, so their values simply add up. With the items in order of value, the best way to
go on from any choice is to take the next few, and no choice is followed unless it leads to a row. That is why a huge
basket costs no more than the rows that it gives.
"""

from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.labels import insert_label, remove_label
from sqlmine.kernels.support.machine import View
from sqlmine.kernels.support.ranking import move_best_first
from sqlmine.kernels.support.sorting import shell_sort
from sqlmine.kernels.values.layout import OUTPUT_FULL, PAUSED, RANKING_FUEL, READY, Columns, Goal, Output, Subsets
from sqlmine.kernels.values.output import append, has_room, is_tied, precedes, rank_newest, size_of


@step
def offer(subsets: Subsets, columns: Columns, node: Record) -> None:
    """Start on a node, whose head is in `subsets.itemset`."""
    choice, offered = subsets.choice, node.end_perfect - node.first_column
    values, labels, sums = subsets.values, subsets.labels, subsets.sums
    for at in range(offered):
        column = columns[node.first_column + at]
        values[at], labels[at] = column.value, column.label
    move_best_first(values, labels, offered, offered)
    choice.positive = 0
    for at in range(offered):
        sums[at + 1] = sums[at] + values[at]
        choice.positive += values[at] > 0
    choice.offered, choice.picked, choice.next, choice.is_new = offered, 0, 0, True
    choice.value, choice.size, choice.count = node.value, node.size, node.count


@step
def _wins_tie(subsets: Subsets, more: int, output: Output) -> bool:
    """Tell whether the itemset with the next `more` items ranks before the last of the best, whose value it has."""
    choice, rival, last = subsets.choice, subsets.rival, output.heap[0]
    size = choice.size + more
    if size != size_of(output, last):
        return size < size_of(output, last)
    for at in range(size):
        rival[at] = subsets.itemset[at] if at < choice.size else subsets.labels[choice.next + at - choice.size]
    shell_sort(rival, size)
    return precedes(output.values[last], rival, size, output, last)


@step
def _next_leads_to_row(subsets: Subsets, goal: Goal, floor: int, output: Output) -> bool:
    """Judge the best itemset that picks the next item. If it is no row, none that skips the item is either."""
    choice, sums = subsets.choice, subsets.sums
    fewest = max(goal.min_size - choice.size, 1)
    most = min(goal.max_size - choice.size, choice.offered - choice.next)
    if fewest > most:
        return False
    more = min(max(choice.positive - choice.next, fewest), most)
    best = choice.value + (sums[choice.next + more] - sums[choice.next])
    return best >= floor and (not is_tied(output, goal.top, best) or _wins_tie(subsets, more, output))


@step
def _pick_next(subsets: Subsets) -> None:
    choice = subsets.choice
    insert_label(subsets.itemset, choice.size, subsets.labels[choice.next], subsets.itemset)
    subsets.picks[choice.picked] = choice.next
    choice.value += subsets.values[choice.next]
    choice.picked, choice.size, choice.next, choice.is_new = choice.picked + 1, choice.size + 1, choice.next + 1, True


@step
def _put_back_last(subsets: Subsets) -> None:
    choice = subsets.choice
    last = subsets.picks[choice.picked - 1]
    remove_label(subsets.itemset, choice.size, subsets.labels[last])
    choice.value -= subsets.values[last]
    choice.picked, choice.size, choice.next = choice.picked - 1, choice.size - 1, last + 1


@step
def _is_row(subsets: Subsets, goal: Goal, floor: int, output: Output) -> bool:
    choice = subsets.choice
    if choice.value < floor or choice.size < goal.min_size:
        return False
    if goal.top == 0 or output.fill.ranked < goal.top:
        return True
    return precedes(choice.value, subsets.itemset, choice.size, output, output.heap[0])


@step
def report(subsets: Subsets, goal: Goal, floors: View, output: Output, cursor: Record) -> int:
    """Go on until the node has no more rows, which leaves its head in `subsets.itemset`."""
    choice, group = subsets.choice, cursor.group
    while cursor.fuel > 0:
        cursor.fuel -= 16 + choice.size
        if choice.is_new and _is_row(subsets, goal, floors[group], output):
            if not has_room(output, choice.size):
                return OUTPUT_FULL
            append(output, group, subsets.itemset, choice.size, choice.value, choice.count)
            if goal.top:
                floor = rank_newest(output, goal.top)
                floors[group] = max(floor, floors[group])  # if two threads write at once, either floor is a true one
                cursor.fuel -= RANKING_FUEL
        choice.is_new = False
        if _next_leads_to_row(subsets, goal, floors[group], output):
            _pick_next(subsets)
        elif choice.picked:
            _put_back_last(subsets)
        else:
            return READY
    return PAUSED
