"""One benchmark run: its settings, its data files, and whether the answers were right."""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

import sqlmine
from benchmarks import peers
from benchmarks.datasets import BUSINESS_COLUMNS, business_rows, fimi_rows
from benchmarks.measure import PEER_LIMIT, Outcome


@dataclass
class Bench:
    data: Path
    scratch: Path  # may outlive the run
    temporary: Path
    only: str
    with_peers: bool
    likeliest_peer_only: bool = False
    matched: bool = False
    faults: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        wanted = bool(re.search(self.only, name))
        self.matched |= wanted
        return wanted

    def parquet(self, name: str, query: str) -> Path:
        """Return a file of the query's rows, written on first use."""
        path = self.scratch / f"{name}.parquet"
        if not path.exists():
            unfinished = path.with_suffix(".unfinished")
            with duckdb.connect(config={"temp_directory": str(self.temporary)}) as con:
                con.execute(f"SET enable_progress_bar = false; COPY ({query}) TO '{unfinished}' (FORMAT parquet)")
            unfinished.rename(path)
        return path

    def sales(self, name: str) -> Path:
        """Return a public data set as distinct rows of `basket, item`, in basket order."""
        if name in BUSINESS_COLUMNS:
            return self.parquet(name, f"SELECT DISTINCT * FROM ({business_rows(self.data, name)}) ORDER BY ALL")
        return self.parquet(name, fimi_rows(self.data, name))

    def mined(self, name: str, query: str) -> Path:
        """Return a file of sqlmine's rows. It is never reused: sqlmine may have changed."""
        path = self.temporary / f"{name}.parquet"
        with sqlmine.connect() as con:
            con.execute(f"COPY ({query}) TO '{path}'")
        return path

    def race(self, entries: peers.Entries, limit: float = PEER_LIMIT) -> list[Outcome]:
        return peers.race(entries, limit) if self.with_peers else []

    def baseline(self, kind: str, sales: Path, min_count: int) -> peers.Entries:
        return peers.baseline(kind, sales, min_count, self.data.parent / "baseline" / "dfndi.cpp", self.temporary)

    def race_all_peers(self, kind: str, sales: Path, min_count: int) -> list[Outcome]:
        job = (kind, sales, min_count)
        return self.race(peers.rusket(*job) | peers.pyfim(*job) | self.baseline(*job))

    def check(self, name: str, ours: Outcome, others: list[Outcome], expected: tuple = ()) -> str:
        """Compare every answer with ours, on the totals that both give, and return the verdict."""
        for other in others:
            if other.error:
                print(f"{name}: {other.label}: {other.error}", file=sys.stderr)
        if not ours.finished:
            return self._fault(name, "FAILED", ours.error or "out of time")
        answers = {other.label: other.answer for other in others if other.answer}
        answers |= {"the expected answer": expected} if expected else {}
        for label, answer in answers.items():
            if any(theirs != own for theirs, own in zip(answer, ours.answer, strict=False)):
                return self._fault(name, "DIFFERS", f"sqlmine gives {ours.answer}, but {label} {answer}")
        return "agrees" if answers else "unchecked"

    def _fault(self, name: str, verdict: str, reason: str) -> str:
        self.faults.append(f"{name}: {reason}")
        return verdict

    def complaint(self) -> str | None:
        """Return why the run failed, if it did. A missed target is a finding, not a failure."""
        if not self.matched:
            return f"No case's name matches {self.only!r}."
        return "\n".join(self.faults) or None
