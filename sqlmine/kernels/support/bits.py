"""Names for the bit tricks that the kernels share."""

from sqlmine.kernels.support.compiling import step


@step
def low_bits(count: int) -> int:
    """A word with its lowest `count` bits set, or all of them from 64 up."""
    return -1 if count >= 64 else (1 << count) - 1


@step
def without_lowest_bit(word: int) -> int:
    return word & (word - 1)


@step
def packed(high: int, low: int) -> int:
    """Two non-negative 32-bit numbers as one word, which sorts by the first and then the second."""
    return high << 32 | low


@step
def high_half(word: int) -> int:
    return word >> 32


@step
def low_half(word: int) -> int:
    return word & 0xFFFFFFFF


@step
def words_for(bits: int) -> int:
    """How many words hold that many bits."""
    return (bits + 63) >> 6


@step
def swapped_halves(word: int) -> int:
    return packed(low_half(word), high_half(word))
