"""Choose a suite and run it."""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.datasets import DEFAULT_DATA
from benchmarks.hardware import describe_machine
from benchmarks.measure import THREADS

SUITES = [
    "workloads",
    "everyday",
    "speed",
    "shapes",
    "scale",
    "analyst",
    "findings",
    "offers",
    "values",
    "sequences",
    "recipes",
    "growth",
]
# These read their own options.
STANDALONE = ["loading", "papers"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Time sqlmine, and check every answer.")
    parser.add_argument("suite", nargs="?", default=SUITES[0], choices=SUITES + STANDALONE)
    parser.add_argument("--only", default="", metavar="PATTERN", help="run the cases whose names match this regex")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, metavar="DIR", help="the public data sets")
    parser.add_argument("--scratch", type=Path, metavar="DIR", help="keep generated data here, and reuse it")
    parser.add_argument("--no-peers", action="store_true", help="run no other miner: quick, for tuning")
    parser.add_argument(
        "--likeliest-peer", action="store_true", help="workloads: run only the peer whose recorded time is the best"
    )
    arguments = parser.parse_args()
    if not (arguments.data / "workloads.csv").is_file():
        parser.error(f"{arguments.data} has no workloads.csv. Give the folder of the data sets with --data.")
    return arguments


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in STANDALONE:
        sys.exit(import_module(f"benchmarks.{sys.argv.pop(1)}").main())
    arguments = parse_arguments()
    os.environ["RAYON_NUM_THREADS"] = str(THREADS)  # rusket's thread pool
    print(describe_machine())
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.scratch or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        bench = Bench(
            arguments.data.resolve(),
            scratch,
            Path(temporary),
            arguments.only,
            not arguments.no_peers,
            arguments.likeliest_peer,
        )
        import_module(f"benchmarks.{arguments.suite}").run(bench)
    sys.exit(bench.complaint())


if __name__ == "__main__":
    main()
