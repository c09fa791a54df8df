"""One memory budget for all the calls on a database.

Calls share a small pool. One that outgrows it takes the *turn*, which carries the rest of the budget, or waits for it.
So large calls run one after another, and whether one fits never depends on what else is running.
"""

import threading
import time
import weakref
from collections.abc import Callable

from sqlmine.mining.runtime.signals import OutOfMemory

_POOL_SHARE, _TURN_SHARE = 0.15, 0.85
LEAST_BYTES = 96 << 20  # a call may use this much under any limit, so that a small table is always mined in memory
_FREE_BYTES = 8 << 20  # and this much without asking, so that a small query never waits for a large one
_IDLE_SECONDS = 1.0


class Budget:
    def __init__(self) -> None:
        self.lock = threading.RLock()  # re-entrant, since the garbage collector may release memory at any point
        self.accounts: weakref.WeakSet[Account] = weakref.WeakSet()
        self.turn: Account | None = None
        self.spooled_bytes = 0


class Account:
    """What one call holds."""

    def __init__(self, budget: Budget, limit: int) -> None:
        self.budget, self.held = budget, 0
        self.most = max(int(limit * _TURN_SHARE), LEAST_BYTES)
        self.last_wanted = time.monotonic()  # when the query last fed the call, waited for it or fetched from it
        self.vacate: Callable[[], None] | None = None  # frees the call's memory, without harm if it is wanted after all
        self._pool, self._period = int(limit * _POOL_SHARE), 0
        with budget.lock:
            budget.accounts.add(self)

    def try_claim(self, size: int, owner: object) -> bool:
        """Hold `size` bytes for as long as `owner` lives, unless that needs the turn and another call has it."""
        budget = self.budget
        with budget.lock:
            if self.held + size > self.most:
                raise OutOfMemory
            if budget.turn is not self and self.held + size > _FREE_BYTES and not self._pool_has(size):
                if budget.turn is not None:
                    return False
                budget.turn = self
            self.held += size
        weakref.finalize(owner, self._release, size, self._period)
        return True

    def claim(self, size: int, owner: object, check: Callable[[], None]) -> None:
        """The same, but wait for the turn. `check` raises if the call has been stopped."""
        while not self.try_claim(size, owner):
            check()
            if (holder := self.budget.turn) and holder.vacate and holder.idle_seconds > _IDLE_SECONDS:
                holder.vacate()
                holder.close()
            time.sleep(0.005)

    @property
    def idle_seconds(self) -> float:
        return time.monotonic() - self.last_wanted

    def close(self, keeping: int = 0) -> None:
        """Write off all that is held but `keeping` bytes, and pass the turn on unless they need it."""
        with self.budget.lock:
            self.held, self._period = keeping, self._period + 1
            if self.budget.turn is self and (keeping <= _FREE_BYTES or self._pool_has(keeping)):
                self.budget.turn = None

    def _pool_has(self, size: int) -> bool:
        others = (account.held for account in self.budget.accounts if account is not self.budget.turn)
        return sum(others) + size <= self._pool

    def _release(self, size: int, period: int) -> None:
        with self.budget.lock:
            self.held -= size * (period == self._period)
