"""Usage: python -m benchmarks.firms [SEEDS] [--first SEED] [--processes N] [--keep FOLDER]"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.firms.judging import Verdict, timed_play
from pdq_resources.databases import MEMORY_MB_A_THREAD
from pdq_resources.sql import MEMORY_VARIABLE


def main() -> None:
    parser = argparse.ArgumentParser(description="Holds pdq to the truth of made-up firms.")
    parser.add_argument("seeds", type=int, nargs="?", default=1000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--processes", type=int, default=1, help="how many firms to play at once")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the projects")
    given = parser.parse_args()
    os.environ.setdefault(MEMORY_VARIABLE, str(MEMORY_MB_A_THREAD))  # a thread for each process
    seeds = range(given.first, given.first + given.seeds)
    verdicts: Counter[tuple[str, Verdict]] = Counter()
    cpu_seconds = 0.0
    with ProcessPoolExecutor(given.processes, get_context("spawn")) as pool:
        played = pool.map(partial(timed_play, keep=given.keep), seeds)
        for seed, (outcome, seconds) in zip(seeds, played, strict=True):
            cpu_seconds += seconds
            verdicts["total", outcome.total] += 1
            if outcome.reconciliation:
                verdicts["reconciliation", outcome.reconciliation] += 1
            names = (verdict.name if verdict else "-" for verdict in outcome[:2])
            print(seed, *names, *outcome.remarks, sep="\t", flush=True)
    for (what, verdict), firms in sorted(verdicts.items()):
        print(f"{what}: {firms} {verdict}")
    print(f"{cpu_seconds / given.seeds:.2f} CPU seconds a seed")
    sys.exit(any(verdict is Verdict.WRONG for _, verdict in verdicts))


if __name__ == "__main__":
    main()
