"""Choose the best few of some candidates: by falling score, and then by rising id.

Candidate i is `ids[i]` with `scores[i]`. Those chosen so far are a heap at the front, with the worst at its root.
"""

from sqlmine.kernels.support.compiling import step
from sqlmine.kernels.support.machine import View


@step
def _is_worse(scores: View, ids: View, first: int, second: int) -> bool:
    return scores[first] < scores[second] or (scores[first] == scores[second] and ids[first] > ids[second])


@step
def _swap(scores: View, ids: View, first: int, second: int) -> None:
    scores[first], scores[second] = scores[second], scores[first]
    ids[first], ids[second] = ids[second], ids[first]


@step
def _sift_down(scores: View, ids: View, parent: int, size: int) -> None:
    child = 2 * parent + 1
    while child < size:
        child += child + 1 < size and _is_worse(scores, ids, child + 1, child)
        if not _is_worse(scores, ids, child, parent):
            break
        _swap(scores, ids, child, parent)
        parent, child = child, 2 * child + 1


@step
def move_best_first(scores: View, ids: View, candidates: int, top: int) -> int:
    """Move the best `top` to the front, in order, and return how many they are. The others stay behind them."""
    kept = min(top, candidates)
    for parent in range(kept // 2 - 1, -1, -1):
        _sift_down(scores, ids, parent, kept)
    for at in range(kept, candidates):
        if _is_worse(scores, ids, 0, at):
            _swap(scores, ids, 0, at)
            _sift_down(scores, ids, 0, kept)
    for last in range(kept - 1, 0, -1):
        _swap(scores, ids, 0, last)
        _sift_down(scores, ids, 0, last)
    return kept
