"""Measure how long a reviewer waits for `screen`.

    REBALANCE_OTHER=CHECKOUT python scripts/benchmarks/screen_timing.py [PART...]

Both parts need the reviews in REBALANCE_DATA that docs/performance.md names. `round` compares with `rank` in the
checkout that REBALANCE_OTHER names, or else in this one. `keys` needs a POSIX terminal.
"""

import os
import pty
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from arguments import run_parts
from timing import REBALANCE, Stopwatch

KEYS, ROUNDS = 150, 7


def references(count: int) -> pd.DataFrame:
    data = Path(os.environ["REBALANCE_DATA"])
    files = [data / "text/virus.csv.gz", data / "text/wilson.csv.gz", *sorted(data.glob("reviews/*.csv.gz"))]
    table = pd.concat(pd.read_csv(file)[["title", "abstract", "included"]] for file in files)
    return table.dropna().drop_duplicates("title")[:count]


def key_times(folder: str, pause: float) -> list[float]:
    ours, theirs = pty.openpty()
    command = [*REBALANCE, "screen", "papers.csv", "--log", "log.csv", "--search", "virus sequencing"]
    times, watch = [], Stopwatch()
    with subprocess.Popen(command, cwd=folder, stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL):
        for key in [*"ynnnn" * (KEYS // 5), "q"]:
            shown = b""
            while b"[q] quit" not in shown:
                shown += os.read(ours, 65536)
            times.append(watch.seconds())
            time.sleep(pause)
            watch = Stopwatch()
            os.write(ours, key.encode())
    return times[1:]


def keys() -> Iterator[str]:
    table = references(10_000).drop(columns="included")
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(Path(scratch, "papers.csv"), index=False)
        for stage in ("at the start", "with 8,000 read"):
            times = key_times(scratch, 0.05)
            figures = f"median {np.median(times):.3f} s, and {max(times):.3f} s at most"
            yield f"From a key to the next record, on {len(table):,} records, {stage}: {figures}"
            read = table[:8000].assign(row=np.arange(1, 8001), label=np.where(np.arange(8000) % 40, "no", "yes"))
            read.assign(order=read.row).to_csv(Path(scratch, "log.csv"), index=False)


def one_round() -> Iterator[str]:
    table = references(2000)
    known = np.where(table.included.cumsum().le(10) & (table.included == 1), "yes", "")
    other = {"PYTHONPATH": os.environ["REBALANCE_OTHER"]} if "REBALANCE_OTHER" in os.environ else {}
    with tempfile.TemporaryDirectory() as scratch:
        table.assign(included=known).to_csv(Path(scratch, "papers.csv"), index=False)

        def seconds(*arguments: str, **environment: str) -> float:
            command, watch = [*REBALANCE, *arguments, "papers.csv", "--target", "included"], Stopwatch()
            subprocess.run(command, cwd=scratch, env=os.environ | environment, capture_output=True, check=True)
            return watch.seconds()

        pairs = [
            (seconds("screen", "--log", "log.csv", "--next", "50"), seconds("rank", "--terms", "words", **other))
            for _ in range(ROUNDS)
        ]
    ours, rank = np.median(pairs, axis=0)
    yield f"One round of --next on {len(table):,} abstracts: {ours:.2f} s, or {ours / rank:.2f}x `rank --terms words`"


if __name__ == "__main__":
    run_parts({"keys": keys, "round": one_round}, __doc__)
