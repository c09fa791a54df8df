"""Make an anchor's projection: its rows, the items worth a slot, and their covers and rates."""

from sqlmine.kernels.findings.covers import cover_of, first_head_slot
from sqlmine.kernels.findings.index import ROWS_AHEAD, Contents, Covers
from sqlmine.kernels.findings.layout import Items, Job, Projection, Scratch
from sqlmine.kernels.findings.profiles import Rows, baskets_in, is_target, targets_in
from sqlmine.kernels.support.bits import packed, without_lowest_bit
from sqlmine.kernels.support.compiling import step
from sqlmine.kernels.support.machine import View, lowest_bit, prefetch, view


@step
def is_common_enough(job: Job, items: Items, code: int, tally: int) -> bool:
    """Whether so many baskets could make a finding that has this item and another."""
    most_surprise = targets_in(tally) * items.most_information[code]
    return baskets_in(tally) >= job.min_count and most_surprise >= job.floor


@step
def list_rows(job: Job, covers: Covers, contents: Contents, origins: View) -> int:
    """List the rows that hold the anchor and the required items, which come first in them. Sum their lengths."""
    found = lengths = 0
    for place in range(covers.starts[job.anchor], covers.starts[job.anchor + 1]):
        bits = covers.bits[place]
        while bits:
            row, bits = 64 * covers.words[place] + lowest_bit(bits), without_lowest_bit(bits)
            start, length = contents.starts[row], contents.ends[row] - contents.starts[row]
            last = job.required - 1
            if last < 0 or (last < length and contents.codes[start + last] == job.first_code + last):
                origins[found] = row
                found, lengths = found + 1, lengths + length
    job.rows, job.width = found, (found + 63) >> 6
    return lengths


@step
def describe_rows(job: Job, everyone: Rows, origins: View, rows: Rows) -> int:
    """Copy the rows' strata, targets and customers, and return their tally."""
    targets, strata, previous = 0, 0, -1
    for word in range(job.width):
        rows.targets[word] = 0
    for row in range(job.rows):
        origin = int(origins[row])
        strata += everyone.strata[origin] != previous
        previous = everyone.strata[origin]
        rows.strata[row], rows.stratum_ends[strata - 1] = strata - 1, row + 1
        rows.customers[row] = everyone.customers[origin]
        rows.targets[row >> 6] |= is_target(everyone.targets, origin) << (row & 63)
        targets += is_target(everyone.targets, origin)
    job.strata = strata
    job.fuel -= 10 * job.rows
    return packed(targets, job.rows)


@step
def _codes_of(job: Job, contents: Contents, origins: View, row: int) -> View:
    """The row's codes after the required ones. The anchor is among them, which ends any loop over lower codes."""
    prefetch(contents.codes, contents.starts[origins[min(row + ROWS_AHEAD, job.rows - 1)]])
    return view(contents.codes, contents.starts[origins[row]] + job.required)


@step
def tally_partners(job: Job, contents: Contents, origins: View, targets: View, lengths: int, scratch: Scratch) -> int:
    """Tally the commoner items in the anchor's rows. List codes that include those met, and return how many."""
    anchor, lowest, listed = job.anchor, job.first_code + job.required, 0
    lists_all = anchor - lowest <= lengths  # then looking at every code costs less than noting the new ones
    for row in range(job.rows):
        codes, at = _codes_of(job, contents, origins, row), 0
        tally = packed(is_target(targets, row), 1)
        if lists_all:
            while codes[at] < anchor:
                scratch.tallies[codes[at]] += tally
                at += 1
        while codes[at] < anchor:
            code, before = codes[at], scratch.tallies[codes[at]]
            scratch.tallies[code], scratch.partners[listed] = before + tally, code
            listed, at = listed + (before == 0), at + 1
    while lists_all and lowest + listed < anchor:
        scratch.partners[listed], listed = lowest + listed, listed + 1
    job.fuel -= 2 * lengths
    return listed


@step
def are_related(items: Items, code: int, other: int) -> bool:
    return items.families[code] >= 0 and items.families[code] == items.families[other]


@step
def choose_slots(job: Job, items: Items, scratch: Scratch, listed: int, codes: View) -> None:
    slots = 0
    for at in range(listed):
        codes[slots] = code = scratch.partners[at]
        slots += is_common_enough(job, items, code, scratch.tallies[code]) and not are_related(items, job.anchor, code)
        scratch.tallies[code] = 0
    job.slots = slots


@step
def has_room(job: Job) -> bool:
    """If the projection does not fit, the job's rooms say what it needs."""
    words, rates = first_head_slot(job, job.size) * job.width, job.slots * job.strata
    if words <= job.words_room and rates <= job.rates_room:
        return True
    job.words_room, job.rates_room = words, rates
    return False


@step
def fill_covers(job: Job, contents: Contents, projection: Projection, bits_of: View) -> None:
    """Write the covers of the slots and of the head at depth 0, a word of each at a time."""
    slots, width, highest = job.slots, job.width, 0
    for slot in range(slots):
        bits_of[projection.codes[slot]], highest = 0, max(highest, projection.codes[slot])
    for word in range(width):
        everyone = 0
        for row in range(64 * word, min(64 * word + 64, job.rows)):
            codes, at, bit = _codes_of(job, contents, projection.origins, row), 0, 1 << (row & 63)
            everyone |= bit
            while codes[at] <= highest:
                bits_of[codes[at]] |= bit
                at += 1
        for slot in range(slots):
            code = projection.codes[slot]
            projection.covers[slot * width + word], bits_of[code] = bits_of[code], 0
        cover_of(job, projection.covers, first_head_slot(job, 0))[word] = everyone


@step
def fill_rates(job: Job, items: Items, strata: View, rows: Rows, projection: Projection, stratum_of: View) -> None:
    """Copy the slots' rates and information in the projection's strata. `strata` are those of the index's rows."""
    for stratum in range(job.strata):
        stratum_of[strata[projection.origins[rows.stratum_ends[stratum] - 1]]] = stratum + 1
    all_rates, all_information = view(items.rates, 0), view(items.information, 0)
    for slot in range(job.slots):
        code = projection.codes[slot]
        rates, information = view(projection.rates, slot * job.strata), view(projection.information, slot * job.strata)
        for stratum in range(job.strata):
            rates[stratum] = 0.0
        for at in range(items.starts[code], items.starts[code + 1]):
            stratum = stratum_of[items.strata[at]] - 1
            if stratum >= 0:
                rates[stratum], information[stratum] = all_rates[at], all_information[at]
        job.fuel -= 2 * (job.strata + items.starts[code + 1] - items.starts[code])
    for stratum in range(job.strata):
        stratum_of[strata[projection.origins[rows.stratum_ends[stratum] - 1]]] = 0
