"""Share the work of receiving a stream between the threads that deliver it."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Generic, TypeVar

Piece = TypeVar("Piece")

_FIRST_BATCH, _LARGEST_BATCH = 16, 64  # pieces. Small batches start the work sooner, and large ones cost less
_QUICK_SECONDS = 120e-6  # pieces that come faster than this were cheap to make
_NAP_SECONDS = 0.001
_PIECES_BEFORE_RETRY = 256


class Batcher(Generic[Piece]):
    """Collects pieces into batches, each from one thread so that runs in the stream stay whole, and processes them.

    Every delivery needs the GIL. When pieces are cheap, as from a table in memory, two threads that both deliver
    spend more on passing it to and fro than they save. So one thread delivers, and the others stay to process batches.
    """

    def __init__(self, process: Callable[[list[Piece]], None]) -> None:
        self._process = process
        self._pending: defaultdict[int, list[Piece]] = defaultdict(list)
        # Not a SimpleQueue: with several readers, its timed get can wait for ever on Python 3.11.
        self._batches: deque[list[Piece]] = deque()
        self._pieces = self._all_deliver_until = 0
        self._deliverer: int | None = None

    def add(self, piece: Piece) -> None:
        thread = threading.get_ident()
        self._pending[thread].append(piece)
        self._pieces += 1
        if len(self._pending[thread]) >= min(_FIRST_BATCH + self._pieces // 8, _LARGEST_BATCH):
            self._batches.append(self._pending.pop(thread))
            if len(self._batches) > 2 or self._pieces < self._all_deliver_until:
                self._process_next()
        if self._deliverer is None:
            self._deliverer = thread
        elif thread != self._deliverer and self._pieces >= self._all_deliver_until:
            self._assist()

    def _process_next(self) -> bool:
        try:
            batch = self._batches.popleft()
        except IndexError:
            return False
        self._process(batch)
        return True

    def _assist(self) -> None:
        is_quick = True
        while is_quick:
            pieces, began = self._pieces, time.perf_counter()
            if not self._process_next():
                time.sleep(_NAP_SECONDS)
            is_quick = time.perf_counter() - began < (self._pieces - pieces) * _QUICK_SECONDS
        self._deliverer, self._all_deliver_until = None, self._pieces + _PIECES_BEFORE_RETRY

    def finish(self) -> None:
        while self._pending:
            self._batches.append(self._pending.popitem()[1])
        while self._batches:
            self._process_next()
