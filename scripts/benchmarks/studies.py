"""Time rebalance against `peer.py` as whole processes, on the same cores, data and splits.

    python scripts/benchmarks/studies.py [WORKLOAD...] [--repeats N] [--limit SECONDS]

The peer runs twice: at the loosest tolerance that brings its objectives within 1e-6 of the optimum, and
at scikit-learn's defaults. Figures are off on both sides.
"""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from arguments import parser_of
from scipy import sparse
from timing import REBALANCE, measure

from rebalance.core.training import TrainingSet
from rebalance.data.builtin import yeast
from rebalance.learners import bsvc, kernel_machine, nusvc
from rebalance.results.folder import StudyFolder
from rebalance.spec.load import load_spec
from rebalance.spec.shipped import shipped_specs
from rebalance.spec.yaml_text import Document
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.planner import make_plan
from rebalance.validation.splitters import thin

PEER = Path(__file__).with_name("peer.py")
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12)


@dataclass(frozen=True)
class Workload:
    title: str
    spec: str
    kind: str
    repeats: int
    tolerance: float | None = None  # None: search on the first split
    changes: tuple[tuple[str, Any], ...] = ()
    matches_aroc: bool = False  # the search then asks for AROC within 0.001, not for the objective


WORKLOADS = {
    "reuters": Workload("Reuters proportions", "reuters_proportions", "linear", 20, 1e-5),
    "ahr": Workload("AHR-shaped (simulated), C x ratio", "ahr_either", "linear", 20, changes=(("C", [10, 100, 1000]),)),
    "yeast": Workload(
        "Ten yeast screens, C x ratio",
        "yeast_proportions",
        "linear",
        5,
        changes=(
            ("dataset", {"name": "yeast", "task": list(yeast.screens())[:10]}),
            ("machine", ["hsvm1", "hsvm2"]),
            ("C", [0.01, 1, 100]),
            ("balancing", {"mode": "proportion", "ratios": ["0:1", "0.1:1", "1:1", "1:0"]}),
        ),
        matches_aroc=True,
    ),
    "s3": Workload(
        "S3 (simulated), polynomial",
        "synthetic_mixtures",
        "polynomial",
        10,
        1e-5,
        (("grids", [{"dataset": "s3", "kernel": {"name": "poly", "degree": [2, 3, 4]}}]),),
    ),
    "table1": Workload("Table 1 with inner tuning", "hybrid_table1", "table1", 10, 1e-3),
}


def write_spec(workload: Workload, repeats: int, folder: Path) -> Path:
    content = Document(shipped_specs()[workload.spec].read_text(), workload.spec).content | dict(workload.changes)
    for block in (content, *content.get("grids", [])):
        if "splits" in block:
            block["splits"]["repeats"] = repeats
    content.pop("plot")
    content.pop("solver", None)  # only the exact fits are timed
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump(content))
    return path


def export(plan: Plan, kind: str, folder: Path) -> list[tuple[int, int]]:
    """Write the peer's input. Returns the (setting, split) of each of its tasks, in order."""
    arrays: dict[str, Any] = {}
    batches: dict[tuple[object, ...], dict[str, Any]] = {}
    for index, setting in enumerate(plan.settings):
        dataset, method = plan.datasets[setting.source], setting.method
        if not (folder / f"{dataset.name}.npz").exists():
            with_bias = sparse.hstack([dataset.x, np.ones((dataset.x.shape[0], 1))], format="csr")
            sparse.save_npz(folder / f"{dataset.name}.npz", with_bias, compressed=False)
        if kind == "table1" and method.learner.name != "nusvc":
            continue  # one task does all ten rows
        values = method.learner.values
        task = {
            "kind": kind,
            "C": values.get("C"),
            "power": 1 + (method.learner.name == "hsvm2"),
            "degree": values.get("degree"),
        }
        task |= {"C_grid": bsvc.C_GRID, "gamma_factors": kernel_machine.GAMMA_FACTORS, "nu_grid": nusvc.NU_GRID}
        for number in range(plan.n_splits(setting)):
            split = setting.splitter.split(dataset, number)
            train = thin(split, setting.imbalance)
            train = train[method.sampler.draw(TrainingSet(None, dataset.positive[train], split.seed)).rows]
            y = f"{dataset.name} {dataset.task}"
            names = {"y": y, "test": f"{y} {number}", "train": f"{y} {number} {method.sampler} {setting.imbalance}"}
            arrays |= {y: dataset.positive, names["test"]: split.test, names["train"]: train}
            batch = batches.setdefault(
                (names["train"], method.learner.kernel_key), {"matrix": dataset.name, "tasks": []}
            )
            batch["tasks"].append(task | names | {"fit": (index, number)})
    np.savez(folder / "rows.npz", **arrays)
    (folder / "batches.json").write_text(json.dumps(list(batches.values())))
    return [task["fit"] for batch in batches.values() for task in batch["tasks"]]


def typical_run(command: list[str | Path], limit: float | None, tries: int = 3) -> tuple[float, bool]:
    """Seconds, and whether the command finished. Short runs are noisy, so they get the median of several."""
    first = measure(command, limit)
    more = [measure(command, limit).seconds for _ in range(tries - 1) if first.seconds < 15]
    return float(np.median([first.seconds, *more])), first.finished


class Contest:
    """One workload at some number of repeats, with rebalance's run done."""

    def __init__(self, workload: Workload, repeats: int, folder: Path) -> None:
        folder.mkdir()
        self.folder, self.repeats = folder, repeats
        spec = write_spec(workload, repeats, folder)
        self.fits = export(make_plan(load_spec(spec)), workload.kind, folder)
        self.seconds = typical_run([*REBALANCE, "run", spec, "--out", folder, "--no-plot", "--overwrite"], None)[0]
        self.runs = StudyFolder(folder / "study").runs

    def peer(self, tolerance: float | None, limit: float, tries: int = 3) -> tuple[float, bool]:
        return typical_run([sys.executable, PEER, self.folder, str(tolerance or "default")], limit, tries)

    def errors(self) -> tuple[float, float]:
        """The peer's largest AROC error, and largest relative excess of the objective, over all fits."""
        theirs = np.array(json.loads((self.folder / "peer.json").read_text()))[:, 0]
        rows = [self.runs[setting * self.repeats + split] for setting, split in self.fits]
        exact = np.array([[float(row["aroc"]), float(row["objective"])] for row in rows])
        return float(np.abs(theirs[:, 0] - exact[:, 0]).max()), float((theirs[:, 1] / exact[:, 1] - 1).max())


def loosest_tolerance(workload: Workload, folder: Path, limit: float) -> float:
    trial = Contest(workload, 1, folder)
    for tolerance in TOLERANCES:
        if not trial.peer(tolerance, limit, tries=1)[1]:
            break
        aroc_error, objective_error = trial.errors()
        if aroc_error <= 1e-3 if workload.matches_aroc else objective_error <= 1e-6:
            break
    return tolerance


def report(workload: Workload, repeats: int, scratch: Path, limit: float) -> None:
    tolerance = workload.tolerance or loosest_tolerance(workload, scratch / "trial", limit)
    contest = Contest(workload, repeats, scratch / "contest")
    for chosen in [None] if workload.kind == "table1" else [tolerance, None]:
        seconds, finished = contest.peer(chosen, limit)
        errors = ["", ""] if workload.kind == "table1" or not finished else [f"{e:.1g}" for e in contest.errors()]
        over = "" if finished else "over "
        ratio = f"{over}{seconds / contest.seconds:.1f}x"
        cells = [
            workload.title,
            len(contest.runs),
            f"{contest.seconds:.1f} s",
            chosen or "default",
            f"{over}{seconds:.1f} s",
            ratio,
            *errors,
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--repeats", type=int, help="splits per setting, instead of each workload's own")
    parser.add_argument("--limit", type=float, default=900, help="stop a run of the peer after this many seconds")
    arguments = parser.parse_args()
    if not set(arguments.workloads) <= set(WORKLOADS):
        parser.error(f"the workloads are {', '.join(WORKLOADS)}")
    commands = ([*REBALANCE, "--help"], [sys.executable, "-c", "import click"])
    ours, click = (min(measure(command).seconds for _ in range(7)) for command in commands)
    print(f"`rebalance --help` takes {ours / click:.1f}x as long as importing click.\n")
    print("| Workload | Fits | rebalance | Peer's tolerance | Peer | Ratio | AROC error | Objective error |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in arguments.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as scratch:
            report(WORKLOADS[name], arguments.repeats or WORKLOADS[name].repeats, Path(scratch), arguments.limit)


if __name__ == "__main__":
    main()
