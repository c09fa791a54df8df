"""Count a set of baskets stratum by stratum.

Baskets are numbered as *rows*, in the order of their strata, and a *cover* has one bit for each row. A *tally* packs
two counts, `target baskets << 32 | baskets`, so that one addition adds both. Where there is no target, every basket
counts as one. A *profile* lists the strata in which a cover has baskets, ascending, with a tally for each.
"""

from typing import NamedTuple

from sqlmine.kernels.support.bits import high_half, low_bits, low_half, packed
from sqlmine.kernels.support.compiling import Ints, Longs, step
from sqlmine.kernels.support.machine import View, lowest_bit, popcount


class Rows(NamedTuple):
    """What is known of baskets besides their items."""

    strata: Ints  # by row
    stratum_ends: Ints  # by stratum: one past its last row
    targets: Longs  # the cover of the target baskets
    customers: Ints  # by row: -1 for a customer of its own


class Entries(NamedTuple):
    """Room for profiles, one after another."""

    strata: Ints
    tallies: Longs


@step
def baskets_in(tally: int) -> int:
    return low_half(tally)


@step
def targets_in(tally: int) -> int:
    return high_half(tally)


@step
def tally_of(bits: int, targets: int) -> int:
    return packed(popcount(bits & targets), popcount(bits))


@step
def is_target(targets: View, row: int) -> int:
    return targets[row >> 6] >> (row & 63) & 1


@step
def first_stratum(rows: Rows, word: int, bits: int) -> tuple[int, int]:
    """Return the lowest stratum among these rows of one word, and the bits of its rows."""
    stratum = int(rows.strata[64 * word + lowest_bit(bits)])
    return stratum, bits & low_bits(rows.stratum_ends[stratum] - 64 * word)


@step
def extend_profile(entries: Entries, first: int, end: int, rows: Rows, word: int, bits: int) -> int:
    """Add the next word of a cover to the profile in entries `first` to `end`, and return the profile's new end."""
    while bits:
        stratum, in_stratum = first_stratum(rows, word, bits)
        bits ^= in_stratum
        if end == first or entries.strata[end - 1] != stratum:
            entries.strata[end], entries.tallies[end] = stratum, 0
            end += 1
        entries.tallies[end - 1] += tally_of(in_stratum, rows.targets[word])
    return end
