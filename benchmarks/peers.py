"""Other miners as contestants. Each gets its input ready in memory, grouped into baskets."""

import gc
import os
import subprocess
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from benchmarks.measure import PEER_LIMIT, Outcome, Trial, measure, program_trial

ALGORITHMS = ("fpgrowth", "eclat")
PYFIM_TARGETS = {"frequent": "s", "closed": "c", "maximal": "m", "generator": "g"}
RUSKET_MEASURES = [
    "antecedent support",
    "consequent support",
    "support",
    "confidence",
    "lift",
    "leverage",
    "conviction",
]
# Peers compare floats, and would lose the rules that are exactly on the threshold.
CONFIDENCE_SLACK = 1e-9

Entries = dict[str, Callable[[], Trial]]


def race(entries: Entries, limit: float = PEER_LIMIT) -> list[Outcome]:
    """Run each entry once. Only the fastest counts, so one that falls behind an earlier one is stopped."""
    outcomes = []
    for label, prepare in entries.items():
        outcomes.append(measure(prepare, runs=1, limit=limit, label=label))
        limit = min(limit, outcomes[-1].seconds)
    return outcomes


def pyfim(kind: str, sales: Path, min_count: int, algorithms=ALGORITHMS, count_only: bool = False) -> Entries:
    if kind not in PYFIM_TARGETS:
        return {}
    options = {"target": PYFIM_TARGETS[kind], "supp": -min_count, "report": "#" if count_only else "a"}
    return {f"pyfim {name}": partial(_prepare_pyfim, name, sales, options) for name in algorithms}


def pyfim_rules(sales: Path, min_count: int, min_confidence: float) -> Entries:
    """Rules with one-item consequents. Mode `o` takes a rule's support to be that of both sides."""
    confidence = 100 * (min_confidence - CONFIDENCE_SLACK)
    options = {"target": "r", "supp": -min_count, "conf": confidence, "zmin": 2, "mode": "o", "report": "abhcl"}
    return {f"pyfim {name}": partial(_prepare_pyfim, name, sales, options) for name in ALGORITHMS}


def rusket(kind: str, sales: Path, min_count: int, min_confidence: float | None = None) -> Entries:
    """Frequent itemsets, or rules with consequents of any size."""
    if kind not in ("frequent", "rules"):
        return {}
    return {f"rusket {name}": partial(_prepare_rusket, name, sales, min_count, min_confidence) for name in ALGORITHMS}


def rusket_streaming(sales: Path, n_baskets: int, n_items: int, min_count: int) -> Entries:
    return {"rusket FPMiner": partial(_prepare_streaming, sales, n_baskets, n_items, min_count)}


def fastapriori_pairs(sales: Path, min_count: int) -> Entries:
    """Both rules of each frequent pair, with their measures."""
    return {"fastapriori": partial(_prepare_fastapriori, sales, min_count)}


def baseline(kind: str, sales: Path, min_count: int, source: Path, folder: Path) -> Entries:
    """The dfNDI paper's algorithm in C++, compiled from `source` into `folder`."""
    return {"C++ dfNDI": partial(_prepare_baseline, sales, min_count, source, folder)} if kind == "nonderivable" else {}


def _read_coded(sales: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the baskets' offsets and the items' codes. The file has distinct rows, in basket order."""
    table = pq.read_table(sales)
    baskets, items = (
        table[name].combine_chunks().dictionary_encode().indices.to_numpy() for name in ("basket", "item")
    )
    return np.concatenate([[0], np.cumsum(np.bincount(baskets))]), items


def _read_lists(sales: Path, keeps_names: bool = True) -> list[list]:
    offsets, items = (array.tolist() for array in _read_coded(sales))
    if keeps_names and pq.read_schema(sales).field("item").type == "string":
        names = pq.read_table(sales)["item"].combine_chunks().dictionary_encode().dictionary.to_pylist()
        items = [names[item] for item in items]
    # The collector would rescan these millions of lists, here and then in the peer's time.
    gc.disable()
    lists = [items[start:end] for start, end in pairwise(offsets)]
    gc.freeze()
    gc.enable()
    return lists


def _row_count(result) -> dict:
    # pyfim's count-only mode gives the number of itemsets by size and support.
    return {"answer": (round(sum(result.values())) if isinstance(result, dict) else len(result),)}


def _prepare_pyfim(algorithm: str, sales: Path, options: dict) -> Trial:
    import fim

    # pyfim omits itemsets whose items are all in every basket; with an empty basket there are none.
    baskets = [*_read_lists(sales), []]
    return Trial(lambda: getattr(fim, algorithm)(baskets, **options), _row_count)


def _support_below(min_count: int, n_baskets: int) -> float:
    """rusket would lose the itemsets that are exactly on the threshold."""
    return (min_count - 0.5) / n_baskets


def _prepare_rusket(algorithm: str, sales: Path, min_count: int, min_confidence: float | None) -> Trial:
    import rusket
    from scipy.sparse import csr_matrix

    offsets, items = _read_coded(sales)
    matrix = csr_matrix((np.ones(len(items), bool), items.copy(), offsets))
    matrix.sort_indices()

    def mine(baskets, min_support: float):
        itemsets = getattr(rusket, algorithm)(baskets, min_support=min_support, use_colnames=False)
        if min_confidence is None:
            return itemsets
        threshold = min_confidence - CONFIDENCE_SLACK
        return rusket.association_rules(
            itemsets, baskets.shape[0], min_threshold=threshold, return_metrics=RUSKET_MEASURES
        )

    mine(csr_matrix(np.ones((2, 2), bool)), 0.5)  # its first call imports modules
    return Trial(lambda: mine(matrix, _support_below(min_count, matrix.shape[0])), _row_count)


def _prepare_fastapriori(sales: Path, min_count: int) -> Trial:
    os.environ["RAYON_NUM_THREADS"] = "1"
    from fastapriori import find_associations

    frame = pq.read_table(sales).to_pandas()
    find_associations(frame[:100], "basket", "item")  # its first call imports modules
    min_support = _support_below(min_count, frame["basket"].nunique())
    return Trial(lambda: find_associations(frame, "basket", "item", min_support=min_support), _row_count)


def _prepare_streaming(sales: Path, n_baskets: int, n_items: int, min_count: int) -> Trial:
    from rusket import FPMiner

    def run():
        miner = FPMiner(n_items, hint_n_transactions=n_baskets)
        for batch in pq.ParquetFile(sales).iter_batches(batch_size=5_000_000):
            miner.add_arrow_batch(batch, "basket", "item")
        return miner.mine(_support_below(min_count, n_baskets), use_colnames=False)

    return Trial(run, _row_count)


def _prepare_baseline(sales: Path, min_count: int, source: Path, folder: Path) -> Trial:
    program, lines = folder / "dfndi", folder / "baskets.dat"
    if not program.exists():
        subprocess.run(["g++", "-O3", "-march=native", "-std=c++17", source, "-o", program], check=True)
    lines.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in _read_lists(sales, keeps_names=False)))

    def inspect(stderr: str) -> dict:
        rows, total_size, total_count, _checksum_of_the_codes, search_seconds = stderr.split()
        return {"answer": (int(rows), int(total_size), int(total_count)), "seconds": float(search_seconds)}

    return program_trial([program, lines, min_count], inspect, {})
