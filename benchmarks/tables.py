"""Markdown tables, printed a row at a time."""

import math
from dataclasses import dataclass

from benchmarks.bench import Bench
from benchmarks.measure import Outcome


class Table:
    def __init__(self, title: str, columns: list[str], note: str = "") -> None:
        parts = [f"\n## {title}", note, f"{_line(columns)}\n{_line(['---'] * len(columns))}"]
        self._heading = "\n\n".join(filter(None, parts)) + "\n"

    def add(self, *cells) -> None:
        print(self._heading + _line(cells), flush=True)
        self._heading = ""


def _line(cells) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def seconds(value: float) -> str:
    if not math.isfinite(value):
        return "-"
    return f"{value * 1000:.0f} ms" if value < 0.9995 else f"{value:.2f} s"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if size else "-"


def time_of(outcome: Outcome | None) -> str:
    if outcome is None:
        return "-"
    time = "failed" if outcome.error else ">" * outcome.timed_out + seconds(outcome.seconds)
    return f"{time} ({outcome.label})" if outcome.label else time


def rows_of(outcome: Outcome) -> str:
    return f"{outcome.answer[0]:,}" if outcome.answer else "-"


def fastest(outcomes: list[Outcome]) -> Outcome | None:
    return min(outcomes, key=lambda outcome: (outcome.seconds, outcome.timed_out), default=None)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


@dataclass(frozen=True)
class Ratio:
    """Their time over ours. Against a peer that was stopped, it is a lower bound."""

    value: float
    is_lower_bound: bool = False

    @classmethod
    def of(cls, theirs: Outcome | None, our_seconds: float) -> "Ratio":
        if theirs is None or theirs.error or not 0 < our_seconds < math.inf:
            return cls(math.nan)
        return cls(theirs.seconds / our_seconds, theirs.timed_out)

    @classmethod
    def geometric_mean(cls, ratios: list["Ratio"]) -> "Ratio":
        product = math.prod(ratio.value for ratio in ratios)
        return cls(product ** (1 / len(ratios)), any(ratio.is_lower_bound for ratio in ratios))

    def __str__(self) -> str:
        return "-" if math.isnan(self.value) else f"{'>' * self.is_lower_bound}{self.value:.2f}x"

    def judged(self, at_least: float) -> str:
        return "-" if math.isnan(self.value) else f"{self} {verdict(self.value >= at_least)}"


class Targets:
    """A table with a row for each target: sqlmine's time, what it is held against, and the verdict."""

    def __init__(self, bench: Bench, title: str, note: str = "") -> None:
        columns = ["Case", "Rows", "sqlmine", "Against", "Target", "Result", "Peak memory", "Answer"]
        self._bench, self._table = bench, Table(title, columns, note)

    def add(
        self, name: str, ours: Outcome, others: list[Outcome], target: str, result: str, expected: tuple = ()
    ) -> None:
        answer = self._bench.check(name, ours, others, expected)
        times = time_of(ours), time_of(fastest(others))
        self._table.add(
            name, rows_of(ours), *times, target, result if ours.finished else "-", megabytes(ours.peak_memory), answer
        )

    def note(self, name: str, result: str) -> None:
        self._table.add(name, "", "", "", "", result, "", "")

    def faster(self, name: str, ours: Outcome, others: list[Outcome], times: float, expected: tuple = ()) -> None:
        result = Ratio.of(fastest(others), ours.seconds).judged(times)
        self.add(name, ours, others, f"at least {times}x as fast", result, expected)

    def within(self, name: str, ours: Outcome, other: Outcome, times: float, expected: tuple = ()) -> None:
        cost = ours.seconds / other.seconds
        result = f"{cost:.2f}x {verdict(cost <= times)}" if other.finished else "-"
        self.add(name, ours, [other], f"at most {times}x as long", result, expected)

    def under(self, name: str, ours: Outcome, limit: float, expected: tuple = ()) -> None:
        self.add(name, ours, [], f"under {seconds(limit)}", verdict(ours.seconds < limit), expected)
