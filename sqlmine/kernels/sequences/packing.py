"""Turn what follows a scanned node's occurrences into bitmaps, for the node and all below it.

The bits to set are listed first, customer by customer and in order of position, each as `bit << 24 | number`. The
number is that of the item's column plus 1, or 0 for an occurrence of the node itself.
"""

from sqlmine.kernels.sequences.bitmaps import CELL_BITS, LANES, followers_of, match, plan_sets, whole_vectors
from sqlmine.kernels.sequences.layout import Columns, Histories, Stacks, room_for
from sqlmine.kernels.support.bits import high_half, low_half
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import View, view
from sqlmine.kernels.support.sorting import shell_sort

_NUMBER_BITS = 24
_NUMBER = (1 << _NUMBER_BITS) - 1
_CELLS_PER_READ = 5  # that are cleared and matched in the time that scanning takes for a position
_CELLS_PER_PAIR = 24  # that are tested in the time that it takes to count a pair of positions
_MOST_PAIRED_COLUMNS = 2048


@step
def is_worth_packing(job: Record, extensions: Record, node: Record, read: int) -> bool:
    """Do bitmaps fit, and are they full enough to cost less than scanning what follows each child?"""
    occurrences = 0.0
    for place in range(node.first, node.end):
        occurrences += extensions[place].count
    cells = (node.end - node.first) * (node.count + read / CELL_BITS + LANES)
    return cells < min(job.most_cells, _CELLS_PER_READ * occurrences * (8 + read / node.count))


@step
def _number_columns(job: Record, extensions: Record, columns: Columns, node: Record) -> int:
    """Give a column to each item among the node's extensions, in ascending order, and count them."""
    n_columns = 0
    for place in range(node.first, node.end):
        item = extensions[place].item
        columns.items[n_columns] = item
        n_columns += columns.numbers[item] == 0
        columns.numbers[item] = 1
    shell_sort(columns.items, n_columns)
    for column in range(n_columns):
        columns.numbers[columns.items[column]] = column + 1
    for place in range(node.first, node.end):
        extensions[place].column = columns.numbers[extensions[place].item] - 1
    job.set_words = (n_columns + 63) // 64
    return n_columns


@step
def _positions_left(offsets: View, occurrences: View, length: int) -> int:
    """Count the positions from each customer's first occurrence on."""
    left, previous = 0, -1
    for at in range(length):
        customer = high_half(occurrences[at])
        left += offsets[customer + 1] - low_half(occurrences[at]) if customer != previous else 0
        previous = customer
    return left


@step
def _list_bits(histories: Histories, numbers: View, occurrences: View, length: int, bits: View, starts: View) -> bool:
    """List the bits, and where each customer's start in the list. Say whether any step has several items.

    Steps that have none of the items get no bit."""
    n_bits = n_customers = bit = starts[0] = 0
    has_joins = False
    for at in range(length):
        customer, first = high_half(occurrences[at]), low_half(occurrences[at])
        is_last = at + 1 == length or high_half(occurrences[at + 1]) != customer
        end = histories.offsets[customer + 1] if is_last else low_half(occurrences[at + 1])
        bits[n_bits], n_bits, is_used = bit << _NUMBER_BITS, n_bits + 1, True
        for position in range(first, end):
            number = numbers[histories.items[position]]
            ends_step = high_half(histories.bounds[position]) == position + 1
            bits[n_bits] = bit << _NUMBER_BITS | number  # kept only if it has a column: there is no branch
            n_bits += number > 0
            has_joins |= not ends_step
            is_used |= number > 0
            bit += is_used & ends_step
            is_used &= not ends_step
        if is_last:
            bit, n_customers = (bit + CELL_BITS - 1) & -CELL_BITS, n_customers + 1
            starts[n_customers] = n_bits
    return has_joins


@step
def _cell_of(listed: int) -> int:
    return (listed >> _NUMBER_BITS) // CELL_BITS


@step
def _write_bitmaps(bits: View, starts: View, node: Record, n_columns: int, bitmaps: View, lasts: View) -> None:
    """Write a bitmap for each number, one after another, and `lasts`."""
    for cell in range((n_columns + 1) * node.length):
        bitmaps[cell] = 0
    for at in range(starts[node.count]):
        cell = (bits[at] & _NUMBER) * node.length + _cell_of(bits[at])
        bitmaps[cell] |= 1 << (bits[at] >> _NUMBER_BITS) % CELL_BITS
    for vector in range(node.length // LANES):
        lasts[vector] = 0
    for customer in range(node.count):
        cell = _cell_of(bits[starts[customer + 1] - 1])
        lasts[cell // LANES] |= 1 << cell % LANES


@step
def _is_worth_pairing(starts: View, node: Record, n_columns: int) -> bool:
    pairs = 0.0
    for customer in range(node.count):
        pairs += (starts[customer + 1] - starts[customer]) ** 2 / 2
    return n_columns <= _MOST_PAIRED_COLUMNS and _CELLS_PER_PAIR * pairs < n_columns**2 * node.length


@step
def _count_pairs(bits: View, starts: View, customers: int, numbers: int, pairs: View) -> None:
    """Count how often each number comes before each other. No two items follow the node in that order more often."""
    for at in range(numbers * numbers):
        pairs[at] = 0
    for customer in range(customers):
        end = starts[customer + 1]
        for earlier in range(starts[customer] + 1, end):
            row = view(pairs, (bits[earlier] & _NUMBER) * numbers)
            for later in range(earlier + 1, end):
                row[bits[later] & _NUMBER] += 1


@step
def _bound_followers(job: Record, pairs: View, n_columns: int, has_joins: bool, followers: View) -> None:
    """Write a set that includes a child's extensions: all but those of the first `n_columns` with too few pairs."""
    for word in range(job.set_words):
        rare = 0
        for bit in range(min(64, n_columns - 64 * word)):
            rare |= int(pairs[64 * word + bit] < job.min_count) << bit
        followers[word], followers[job.set_words + word] = ~rare, ~rare if has_joins else 0


@step
def _write_sets(job: Record, stacks: Stacks, node: Record, pairs: View, paired: int, has_joins: bool) -> None:
    words = stacks.words
    for word in range(2 * job.set_words):
        words[node.members + word] = 0
    for place in range(node.first, node.end):
        extension = stacks.extensions[place]
        bit = extension.column + 64 * job.set_words * extension.joins
        words[node.members + (bit >> 6)] |= 1 << (bit & 63)
        words[node.places + bit] = place
        own_pairs = view(pairs, (extension.column + 1) * (paired + 1) + 1 if paired else 0)
        _bound_followers(job, own_pairs, paired, has_joins, view(words, followers_of(job, node, place)))


@step
def pack(
    job: Record, histories: Histories, stacks: Stacks, columns: Columns, node: Record, occurrences: View, length: int
) -> bool:
    """Give the node bitmaps. Fail if there is no room."""
    words, cells = stacks.words, stacks.cells
    most_bits = _positions_left(histories.offsets, occurrences, length) + length + 1
    n_columns = _number_columns(job, stacks.extensions, columns, node)
    node.members, _ = plan_sets(job, node)
    node.columns = node.members + 2 * job.set_words
    node.lasts = node.columns + n_columns
    words_top = node.lasts + most_bits // LANES + 1
    scratch_end = words_top + node.count + 1 + most_bits
    has_room = room_for(job, 0, scratch_end, 0)
    if has_room:
        starts, bits = view(words, words_top), view(words, words_top + node.count + 1)
        has_joins = _list_bits(histories, columns.numbers, occurrences, length, bits, starts)
    for column in range(n_columns):
        columns.numbers[columns.items[column]] = 0
    if not has_room:
        return False

    node.length = whole_vectors(_cell_of(bits[starts[node.count] - 1]) + 1)
    _, first = plan_sets(job, node)
    cells_top = first + (n_columns + 1) * node.length
    paired = n_columns if _is_worth_pairing(starts, node, n_columns) else 0
    if not room_for(job, 0, scratch_end + (paired + 1) ** 2, cells_top + 2 * node.length):
        return False
    own, lasts, pairs = view(cells, first), view(words, node.lasts), view(words, scratch_end)
    _write_bitmaps(bits, starts, node, n_columns, own, lasts)
    match(own, own, lasts, node.length, view(cells, node.ends))
    for column in range(n_columns):
        words[node.columns + column] = first + (column + 1) * node.length
    if paired:
        _count_pairs(bits, starts, node.count, paired + 1, pairs)
    _write_sets(job, stacks, node, pairs, paired, has_joins)
    node.words_top, node.cells_top = words_top, cells_top
    job.fuel -= 5 * most_bits + (cells_top - first) // 16 + paired**2
    return True
