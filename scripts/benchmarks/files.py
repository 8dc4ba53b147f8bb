"""Time and peak memory of reading and scoring files, against pandas. All data here is simulated.

python scripts/benchmarks/files.py
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from arguments import parser_of
from timing import REBALANCE, measure

READ = "import sys, pandas; pandas.read_csv(sys.argv[1])"
READ_AND_WRITE = "import sys, pandas; pandas.read_csv(sys.argv[1]).iloc[:, :3].to_csv(sys.argv[2], index=False)"
BLOCK_CELLS = 3_000_000
RUNS = 3


def write_rows(path: Path, rows: int, columns: int) -> Path:
    random, step = np.random.default_rng(0), BLOCK_CELLS // columns
    with path.open("w") as stream:
        stream.write(",".join([*(f"v{column}" for column in range(columns)), "y"]) + "\n")
        for start in range(0, rows, step):
            y = random.random(min(step, rows - start)) < 0.1
            np.savetxt(
                stream, np.column_stack([random.normal(size=(len(y), columns)) + y[:, None] / 4, y]), "%.9g", ","
            )
    return path


def compare(job: str, ours: Sequence[str | Path], peer: Sequence[str | Path]) -> None:
    """The two take turns, so that a change in the machine's load falls on both."""
    commands = ([*REBALANCE, *ours], [sys.executable, "-c", *peer])
    runs = [[(run.seconds, max(run.megabytes)) for run in map(measure, commands)] for _ in range(RUNS)]
    (seconds, megabytes), (peer_seconds, peer_megabytes) = np.median(runs, axis=0)
    print(
        f"| {job} | {seconds:.1f} s | {seconds / peer_seconds:.1f}x "
        f"| {megabytes:.0f} MB | {megabytes / peer_megabytes:.1f}x |",
        flush=True,
    )


def main() -> None:
    print("| Job (simulated) | Time | Against pandas | Peak memory | Against pandas |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        spec, model, out, file = (Path(scratch, name) for name in ("s.yaml", "m.rbm", "out.csv", "rows.csv"))
        spec.write_text("dataset: rows.csv\nscale: standard")
        for rows, columns in ((284_807, 30), (200, 20_000)):
            compare(f"`check`, {rows:,} x {columns:,}", ["check", spec], [READ, write_rows(file, rows, columns)])
        write_rows(Path(scratch, "train.csv"), 3000, 30)
        write_rows(file, 1_000_000, 30)
        for machine in ("hsvm2", "boosting"):
            spec.write_text(f"dataset: train.csv\nscale: standard\nmachine: {machine}")
            measure([*REBALANCE, "fit", spec, "--anyway", "--out", model, "--overwrite"])
            predict: list[str | Path] = ["predict", model, file, "--out", out, "--overwrite"]
            compare(f"`predict` by `{machine}`, 1,000,000 x 30", predict, [READ_AND_WRITE, file, out])


if __name__ == "__main__":
    parser_of(__doc__).parse_args()
    main()
