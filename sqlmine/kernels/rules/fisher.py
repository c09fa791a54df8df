"""Fisher's exact test: the chance of at least `count` baskets with both sides, were the sides independent."""

from math import exp, inf, lgamma, log, log1p, nan

from sqlmine.kernels.support.compiling import Doubles, LongsIn, kernel, step


@step
def _log_choose(n: float, k: float) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


@step
def _log_tail_beyond_mean(count: float, first: float, second: float, baskets: float) -> float:
    """Sum the hypergeometric terms from `count` up. They only fall, so stop when they no longer matter."""
    if count > min(first, second):
        return -inf
    term = total = 1.0
    both = count
    while term > 1e-17 * total:
        term *= (first - both) * (second - both) / ((both + 1) * (baskets - first - second + both + 1))
        total, both = total + term, both + 1
    ways = _log_choose(first, count) + _log_choose(baskets - first, second - count)
    return log(total) + ways - _log_choose(baskets, second)


@kernel
def log_upper_tails(counts: LongsIn, firsts: LongsIn, seconds: LongsIn, baskets: LongsIn, out: Doubles) -> None:
    """The counts are possible ones, or one of them is negative, for NULL, which gives NaN."""
    for row in range(len(out)):
        count, first, second, total = float(counts[row]), float(firsts[row]), float(seconds[row]), float(baskets[row])
        if min(count, first, second, total) < 0:
            out[row] = nan
        elif count * total > first * second:
            out[row] = _log_tail_beyond_mean(count, first, second, total)
        else:  # fewer than `count` with both sides is more than `first - count` with the first alone
            out[row] = log1p(-exp(_log_tail_beyond_mean(first - count + 1, first, total - second, total))) + 0.0
