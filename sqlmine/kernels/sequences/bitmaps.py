"""Find a node's extensions in bitmaps of steps, as SPAM does. This suits dense histories, and needs there to be no gap.

A bitmap has a bit for each step of each customer. A customer takes one or more whole 16-bit *cells*, so long histories
cost the short ones nothing, and a vector of 32 cells is handled at once. The fields of a frame are:

    length     the cells in each bitmap, a whole number of vectors
    columns    words[columns + column] is where, in `cells`, the bitmap of the steps that hold the column's item starts
    lasts      words[lasts + vector] has a bit for each of the vector's cells that is the last of its customer
    ends       cells[ends] starts the bitmap of the steps at which a match of the node's sequence ends
    later      and cells[later] that of the steps after each customer's first such step
    members    words[members] starts the set of the node's extensions: a bit for each column as a new step, and then
               one for each as joined
    places     words[places + bit] is the index in `extensions` of the member that has this bit
    followers  words[followers] starts one such set for each of the node's children: that child's extensions

A node shares the first three with its parent until so many cells are blank that a shorter copy pays.
"""

from sqlmine.kernels.sequences.layout import Stacks, room_for, size_limit
from sqlmine.kernels.support.bits import without_lowest_bit
from sqlmine.kernels.support.compiling import Record, step
from sqlmine.kernels.support.machine import View, fill_lanes, load, lowest_bit, nonzero_lanes, popcount, store, view

CELL_BITS, LANES = 16, 32
_ALL_LANES = (1 << LANES) - 1
_COPY_COST = 15  # of a cell, in tests of a cell


@step
def whole_vectors(cells: int) -> int:
    return (cells + LANES - 1) & -LANES


@step
def _carry_hits(hits: int, lasts: int, carry: int) -> tuple[int, int]:
    """Return the lanes that come after a hit of the same customer, and whether the next vector's first lane does.

    With a 1 in every lane but a customer's last, adding a hit sends a carry through that customer's other lanes."""
    inner = lasts ^ _ALL_LANES
    total = (hits & inner) + inner + carry
    return total ^ (inner & ~hits), total >> LANES


@step
def _count_customers(steps: View, column: View, lasts: View, length: int) -> int:
    """Count the customers who have the column's item in one of these steps."""
    count = carry = 0
    for vector in range(length // LANES):
        hits = nonzero_lanes(load(steps, vector * LANES) & load(column, vector * LANES))
        after_hits, carry = _carry_hits(hits, lasts[vector], carry)
        count += popcount(hits & ~after_hits)
    return count


@step
def match(steps: View, column: View, lasts: View, length: int, ends: View) -> int:
    """Write those of the steps that hold the column's item to `ends`, and behind that `later`. Count the customers."""
    count = carry = 0
    for vector in range(length // LANES):
        cells = load(steps, vector * LANES) & load(column, vector * LANES)
        hits = nonzero_lanes(cells)
        after_hits, carry = _carry_hits(hits, lasts[vector], carry)
        above_lowest_bit = cells ^ -cells
        store(ends, vector * LANES, cells)
        store(ends, length + vector * LANES, fill_lanes(above_lowest_bit, after_hits))
        count += popcount(hits & ~after_hits)
    return count


@step
def _match_child(words: View, cells: View, node: Record, extension: Record, ends: int) -> int:
    steps = view(cells, node.ends if extension.joins else node.later)
    column = view(cells, words[node.columns + extension.column])
    return match(steps, column, view(words, node.lasts), node.length, view(cells, ends))


@step
def followers_of(job: Record, node: Record, place: int) -> int:
    """Say where, in `words`, the set of a child's extensions starts."""
    return node.followers + 2 * job.set_words * (place - node.first)


@step
def set_size(job: Record, members: View) -> int:
    size = 0
    for word in range(2 * job.set_words):
        size += popcount(members[word])
    return size


@step
def _list_candidates(set_words: int, members: View, uncles: View, extension: Record, candidates: View) -> bool:
    """Write the set of the extensions that a child may have, and say whether there are any.

    Without a gap, a sequence stays frequent when it loses an item. So a candidate must extend the node, and also the
    child's *uncle*: the child's sequence without the node's last item."""
    joinable, own_word, union = view(members, set_words * extension.joins), extension.column >> 6, 0
    above_own_column = -2 << (extension.column & 63)  # a step's items ascend
    for word in range(set_words):
        above = 0 if word < own_word else above_own_column if word == own_word else -1
        candidates[word] = members[word] & uncles[word]
        candidates[set_words + word] = joinable[word] & uncles[set_words + word] & above
        union |= candidates[word] | candidates[set_words + word]
    return union != 0


@step
def _drop_rare(job: Record, words: View, cells: View, node: Record, ends: int, candidates: View) -> None:
    """Remove the candidates that too few customers have, given where the child's matches end."""
    for word in range(2 * job.set_words):
        joins = word >= job.set_words
        steps = view(cells, ends if joins else ends + node.length)
        columns = view(words, node.columns + 64 * (word - job.set_words * joins))
        untested, rare = candidates[word], 0
        job.fuel -= popcount(untested) * (5 + node.length // 16)
        while untested:
            bit = lowest_bit(untested)
            count = _count_customers(steps, view(cells, columns[bit]), view(words, node.lasts), node.length)
            rare |= int(count < job.min_count) << bit
            untested = without_lowest_bit(untested)
        candidates[word] &= ~rare


@step
def survey_child(job: Record, stacks: Stacks, parent: Record, node: Record) -> None:
    """Count the child at the node's cursor, and find its extensions. Two bitmaps above `cells_top` are scratch."""
    words, extension = stacks.words, stacks.extensions[node.cursor]
    followers = uncles = view(words, followers_of(job, node, node.cursor))  # packing leaves a bound in their place
    if parent.has_bitmaps:
        bit = extension.column + 64 * job.set_words * (extension.joins and node.last_size > 1)
        uncles = view(words, followers_of(job, parent, words[parent.places + bit]))
    extension.count = _match_child(words, stacks.cells, node, extension, node.cells_top)
    job.fuel -= 20 + node.length // 8
    if node.size + 1 >= size_limit(job, extension.count):
        for word in range(2 * job.set_words):
            followers[word] = 0
    elif _list_candidates(job.set_words, view(words, node.members), uncles, extension, followers):
        _drop_rare(job, words, stacks.cells, node, node.cells_top, followers)


@step
def _list_members(job: Record, stacks: Stacks, column_items: View, node: Record) -> None:
    """Make the node's extensions from the set of them."""
    place = node.first
    for word in range(2 * job.set_words):
        members, joins = stacks.words[node.members + word], word >= job.set_words
        while members:
            bit, extension = 64 * word + lowest_bit(members), stacks.extensions[place]
            extension.joins, extension.column = joins, bit - 64 * job.set_words * joins
            extension.item, stacks.words[node.places + bit] = column_items[extension.column], place
            members, place = without_lowest_bit(members), place + 1


@step
def _filled_lanes(ends: View, length: int, vector: int) -> int:
    """Mark the cells that a match can use: those in which `ends`, or `later` behind it, has a bit."""
    return nonzero_lanes(load(ends, vector * LANES) | load(ends, length + vector * LANES))


@step
def _count_filled(ends: View, length: int) -> int:
    filled = 0
    for vector in range(length // LANES):
        filled += popcount(_filled_lanes(ends, length, vector))
    return filled


@step
def _list_filled(ends: View, old_lasts: View, length: int, sources: View, lasts: View) -> None:
    """List the filled cells, and mark those that are a customer's last. Whoever has any keeps their last.

    The list is padded to whole vectors with cell 0."""
    kept = marks = 0
    for vector in range(length // LANES):
        lanes = _filled_lanes(ends, length, vector)
        while lanes:
            lane = lowest_bit(lanes)
            sources[kept] = vector * LANES + lane
            marks = (marks if kept % LANES else 0) | (old_lasts[vector] >> lane & 1) << kept % LANES
            lasts[kept // LANES] = marks
            lanes, kept = without_lowest_bit(lanes), kept + 1
    for cell in range(kept, whole_vectors(kept)):
        sources[cell] = 0


@step
def _gather(bitmap: View, sources: View, length: int, target: View) -> None:
    for cell in range(length):
        target[cell] = bitmap[sources[cell]]


@step
def _compact(job: Record, words: View, cells: View, node: Record, filled: int) -> None:
    """Give the node bitmaps of its own, without the blank cells and with only its extensions' columns."""
    length, columns, top = whole_vectors(filled), node.words_top, node.cells_top
    lasts = columns + 64 * job.set_words
    sources = view(words, lasts + length // LANES)  # scratch
    _list_filled(view(cells, node.ends), view(words, node.lasts), node.length, sources, view(words, lasts))
    for half in range(2):  # `ends` and `later`, in place: no cell moves up
        target = view(cells, node.ends + half * length)
        _gather(view(cells, node.ends + half * node.length), sources, filled, target)
        for cell in range(filled, length):
            target[cell] = 0
    for word in range(job.set_words):
        used = words[node.members + word] | words[node.members + job.set_words + word]
        while used:
            column = 64 * word + lowest_bit(used)
            _gather(view(cells, words[node.columns + column]), sources, filled, view(cells, top))
            words[columns + column], top, used = top, top + length, without_lowest_bit(used)
    job.fuel -= top - node.cells_top
    node.length, node.columns, node.lasts, node.later = length, columns, lasts, node.ends + length
    node.words_top, node.cells_top = lasts + length // LANES, top


@step
def plan_sets(job: Record, node: Record) -> tuple[int, int]:
    """Place the node's `places`, `followers`, `ends` and `later`. Return where `words` and `cells` are then free."""
    node.places, node.followers = node.words_top, node.words_top + 128 * job.set_words
    node.ends, node.later = node.cells_top, node.cells_top + node.length
    return followers_of(job, node, node.end), node.later + node.length


@step
def narrow(job: Record, stacks: Stacks, column_items: View, parent: Record, node: Record) -> bool:
    """Derive the node's extensions and bitmaps from its parent's. Fail if there is no room."""
    words, cells, length = stacks.words, stacks.cells, parent.length
    node.members = followers_of(job, parent, node.place)
    children = set_size(job, view(words, node.members))
    node.length, node.columns, node.lasts, node.end = length, parent.columns, parent.lasts, node.first + children
    words_top, cells_top = plan_sets(job, node)
    if not room_for(job, node.end, words_top + 64 * job.set_words + 2 * length, cells_top + (children + 2) * length):
        return False  # the room includes what `_compact` and `survey_child` may need
    node.extensions_top, node.words_top, node.cells_top = node.end, words_top, cells_top
    _list_members(job, stacks, column_items, node)
    _match_child(words, cells, parent, stacks.extensions[node.place], node.ends)
    if children > 2 and length > LANES and node.size + 1 < job.max_size:
        filled = _count_filled(view(cells, node.ends), length)
        if (length - whole_vectors(filled)) * children > _COPY_COST * filled:
            _compact(job, words, cells, node, filled)
    return True
