"""Baskets both ways round: each row's items, and each item's rows. Any itemset's profile follows from the latter.

An item of one group has a *code*, its position in the vocabulary. A group's codes start with the required items, and
go on from the commonest item to the rarest.
"""

from typing import NamedTuple

from sqlmine.kernels.findings.profiles import Entries, Rows, extend_profile
from sqlmine.kernels.support.bits import without_lowest_bit
from sqlmine.kernels.support.compiling import Ints, IntsIn, Longs, kernel, step
from sqlmine.kernels.support.machine import View, lowest_bit, prefetch, view, views

ROWS_AHEAD = 8  # rows are fetched so far ahead of their use


class Contents(NamedTuple):
    """Row r holds `codes[starts[r] : ends[r]]`, ascending. The rows lie in `codes` in any order."""

    starts: Longs
    ends: Longs
    codes: Ints


class Covers(NamedTuple):
    """The words of each item's cover that are not 0. Those of code c are at `starts[c]` to `starts[c + 1]`."""

    starts: Longs
    words: Ints  # which word of the cover this is, ascending
    bits: Longs


class Index(NamedTuple):
    contents: Contents
    covers: Covers
    rows: Rows


@kernel
def count_words(given: Contents, last_words: Ints, word_counts: Longs) -> None:
    """Count the words of each code's cover. `last_words`, by code, is scratch, and -1 throughout."""
    contents, last_word, words, n_rows = views(given), view(last_words, 0), view(word_counts, 0), len(given.starts)
    for row in range(n_rows):
        prefetch(contents.codes, contents.starts[min(row + ROWS_AHEAD, n_rows - 1)])
        for at in range(contents.starts[row], contents.ends[row]):
            code = contents.codes[at]
            words[code] += last_word[code] != row >> 6
            last_word[code] = row >> 6


@kernel
def transpose_rows(given: Contents, out: Covers, cover_ends: Longs, row_ends: Longs) -> None:
    """Fill the covers from the rows, and then the rows from the covers, which sorts their codes.

    `cover_ends` and `row_ends` start as copies of the starts. The covers' words start as -1, and their bits as 0."""
    contents, covers, cover_end, row_end = views(given), views(out), view(cover_ends, 0), view(row_ends, 0)
    for row in range(len(row_ends)):
        prefetch(contents.codes, contents.starts[min(row + ROWS_AHEAD, len(row_ends) - 1)])
        for at in range(contents.starts[row], contents.ends[row]):
            code = contents.codes[at]
            place = cover_end[code]
            place += (covers.words[place] >= 0) & (covers.words[place] != row >> 6)
            covers.words[place], cover_end[code] = row >> 6, place
            covers.bits[place] |= 1 << (row & 63)
    for code in range(len(cover_ends)):
        for place in range(covers.starts[code], covers.starts[code + 1]):
            bits = covers.bits[place]
            while bits:
                row, bits = 64 * covers.words[place] + lowest_bit(bits), without_lowest_bit(bits)
                contents.codes[row_end[row]] = code
                row_end[row] += 1


@step
def _keep_holders(covers: Covers, code: int, words: View, bits: View, length: int) -> int:
    """Narrow the cover in `words` and `bits` to the rows that hold the item. Return its new length."""
    place, last, kept = covers.starts[code], covers.starts[code + 1] - 1, 0
    for at in range(length):
        # Words ascend by 1 at least, so none before this place is the one. For a common item it is that very place.
        place = min(max(place, last - (covers.words[last] - words[at])), last)
        while place < last and covers.words[place] < words[at]:
            place += 1
        shared = bits[at] & covers.bits[place] if covers.words[place] == words[at] else 0
        words[kept], bits[kept] = words[at], shared
        kept += shared != 0
    return kept


@kernel
def profile_itemsets(
    given: Covers, given_rows: Rows, itemsets: IntsIn, size: int, words: Ints, bits: Longs, starts: Longs, out: Entries
) -> None:
    """Write the profile of each run of `size` codes in `itemsets`. `words` and `bits` are scratch for one cover."""
    covers, rows, entries = views(given), views(given_rows), views(out)
    shared_words, shared_bits = view(words, 0), view(bits, 0)
    for itemset in range(len(starts) - 1):
        codes, shortest, length = view(itemsets, itemset * size), 0, len(words) + 1
        for at in range(size):
            if covers.starts[codes[at] + 1] - covers.starts[codes[at]] < length:
                shortest, length = codes[at], covers.starts[codes[at] + 1] - covers.starts[codes[at]]
        for at in range(length):
            place = covers.starts[shortest] + at
            shared_words[at], shared_bits[at] = covers.words[place], covers.bits[place]
        for at in range(size):
            if codes[at] != shortest:
                length = _keep_holders(covers, codes[at], shared_words, shared_bits, length)
        end = starts[itemset]
        for at in range(length):
            end = extend_profile(entries, starts[itemset], end, rows, int(shared_words[at]), shared_bits[at])
        starts[itemset + 1] = end
