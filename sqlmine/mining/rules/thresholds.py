"""Exact tests of confidence and lift."""

from fractions import Fraction

import numpy as np

from sqlmine.mining.runtime.arrays import Array

_HAIR = 1e-12  # far above the rounding error of a ratio of doubles


def _as_float(threshold: Fraction) -> float:
    return float(min(threshold, Fraction(2**62)))


def just_below(threshold: Fraction) -> float:
    """For a kernel, which must not lose a rule that is exactly on the threshold."""
    return _as_float(threshold) * (1 - _HAIR)


def at_least(numerators: Array, denominators: Array, threshold: Fraction) -> Array:
    """Compare ratios exactly. Doubles settle all but the few distinct ratios within a hair of the threshold."""
    gaps = numerators / denominators - _as_float(threshold)
    passes, close = gaps > 0, np.flatnonzero(np.abs(gaps) <= _HAIR * _as_float(threshold))
    divisors = np.gcd(numerators[close], denominators[close])
    ratios, which = np.unique(
        [numerators[close] // divisors, denominators[close] // divisors], axis=1, return_inverse=True
    )
    passes[close] = np.array([Fraction(*ratio) >= threshold for ratio in ratios.T.tolist()], bool)[which]
    return passes


def meet_thresholds(
    counts: Array,
    antecedent_counts: Array,
    consequent_counts: Array,
    baskets: Array,
    min_confidence: Fraction,
    min_lift: Fraction,
) -> Array:
    """Tell for each rule whether it has the confidence and the lift."""
    passes, counts = np.ones(len(counts), bool), counts.astype(np.int64)
    if min_confidence:
        passes &= at_least(counts, antecedent_counts, min_confidence)
    if min_lift:
        passes &= at_least(counts * baskets, antecedent_counts.astype(np.int64) * consequent_counts, min_lift)
    return passes
