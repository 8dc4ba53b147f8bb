"""How often `evaluate --against --fail-if-worse` passes a new model, at the default margin.

Fitted models: each is trained on part of a data set, and scores the rest. Files are drawn from those other rows with
replacement, so a model's AROC on all of them is its true one. The new model is one of these:

  no skill    the same setting, on a table whose rows have been shuffled against their labels
  retrained   the same setting, on the old model's rows and a tenth more
  thin loss   the old model's scores with noise on every row, so that it loses exactly the margin
  rare loss   the same loss from a few rows that get another row's score, which a small file may not show

Groups: the scores are simulated, and a group's rows share their label and most of their noise.

The real data sets are imbalanced-learn's, which are downloaded unless REBALANCE_DATA holds them.
"""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from arguments import parser_of
from scipy import special
from sklearn.preprocessing import StandardScaler

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.measures import AROC
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.builtin import benchmarks
from rebalance.data.dataset import Dataset
from rebalance.data.source import Source
from rebalance.learners import LEARNERS
from rebalance.model.assessment import assess
from rebalance.model.comparison import compare
from rebalance.model.gate import DEFAULT_MARGIN, Gate
from rebalance.sampling import NO_BALANCING
from rebalance.solvers.threads import single_threaded
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method
from rebalance.validation.trainer import train

BEST_AROCS = (0.7, 0.8, 0.9)  # of the simulated data sets
REAL = ("abalone", "wine_quality", "satimage", "mammography")
MACHINES = {"logistic": {"C": 1}, "boosting": {}}
SIMULATED_ROWS, SIMULATED_COLUMNS, MOST_TRAINING_ROWS = 30_000, 10, 3000
NEGATIVES_PER_POSITIVE = 9
TRAININGS = 5  # for each line, since one pair of models may be luckier than the next
# Each case is a new model and the positives in a file.
CASES = (
    *(("no skill", positives) for positives in (5, 10, 20)),
    ("retrained", 40),
    *((loss, positives) for loss in ("thin loss", "rare loss") for positives in (40, 200)),
)
GROUPED = ((50, 1), (200, 1), (50, 5), (200, 5))  # the positives, and the rows in a group
GROUPED_AROCS = {"equal": 0.86, "at the margin": 0.86 - DEFAULT_MARGIN, "worse": 0.74}


def shift(aroc: float) -> float:
    """The distance between two normal classes, in deviations, that gives this AROC."""
    return float(np.sqrt(2) * special.ndtri(aroc))


def data_sets(random: np.random.Generator) -> Iterator[tuple[str, Floats, Mask]]:
    for aroc in BEST_AROCS:
        positive = random.random(SIMULATED_ROWS) < 1 / (1 + NEGATIVES_PER_POSITIVE)
        x = random.normal(size=(SIMULATED_ROWS, SIMULATED_COLUMNS))
        yield f"simulated, best {aroc}", x + positive[:, None] * shift(aroc) / np.sqrt(SIMULATED_COLUMNS), positive
    for name in REAL:
        dataset = benchmarks.load(Source(benchmarks.PREFIX + name))
        yield name, dataset.x.toarray(), dataset.positive


def fitted_scores(machine: str, x: Floats, positive: Mask, training: Indices, held: Indices) -> Floats:
    learner, x = LEARNERS[machine], StandardScaler().fit(x[training]).transform(x)
    learner = learner.with_values({name: learner.parse(name, value) for name, value in MACHINES[machine].items()})
    fold = Fold(Dataset("rows", "", x, positive), training, training[:0], None, 0)
    return train(fold, Method(learner, NO_BALANCING)).scores(x[held])


def at_the_margin(spoilt: Callable[[float], Floats], positive: Mask) -> Floats:
    """The scores that lose just the margin. `spoilt` runs from the old model's scores at 0 to pure noise at 1."""
    wanted, low, high = AROC(ScoredLabels(spoilt(0), positive)) - DEFAULT_MARGIN, 0.0, 1.0
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if AROC(ScoredLabels(spoilt(middle), positive)) > wanted else (low, middle)
    return spoilt(high)


def models(random: np.random.Generator, machine: str, x: Floats, positive: Mask) -> tuple[dict[str, Floats], Mask]:
    """Each model's scores for the rows that none was trained on, and those rows' labels."""
    order, count = random.permutation(len(x)), min(len(x) // 2, MOST_TRAINING_ROWS)
    first, more, held = order[:count], order[: count + count // 10], order[count + count // 10 :]
    old = fitted_scores(machine, x, positive, first, held)
    others, turn = random.permutation(old), random.random(len(old))
    return {
        "old": old,
        "no skill": fitted_scores(machine, random.permutation(x), positive, first, held),
        "retrained": fitted_scores(machine, x, positive, more, held),
        "thin loss": at_the_margin(lambda share: (1 - share) * old + share * others, positive[held]),
        "rare loss": at_the_margin(lambda share: np.where(turn < share, others, old), positive[held]),
    }, positive[held]


def outcome(new: Floats, old: Floats, positive: Mask, groups: Indices | None = None) -> str:
    sides = (assess(ScoredLabels(scores, positive, groups=groups), special.expit(scores)) for scores in (new, old))
    return Gate(compare(*sides), DEFAULT_MARGIN).outcome


def drawn(random: np.random.Generator, positive: Mask, positives: int) -> Indices:
    sizes = ((positive, positives), (~positive, NEGATIVES_PER_POSITIVE * positives))
    return np.concatenate([random.choice(np.flatnonzero(of_class), size) for of_class, size in sizes])


def of_fitted_models(random: np.random.Generator, runs: int) -> None:
    runs = TRAININGS * max(1, runs // TRAININGS)
    print(f"Fitted models: the share of {runs} files that pass.")
    print(f"{'data':20} {'machine':9} old AROC  retrained", *(f"{name} {size:<3}" for name, size in CASES), sep=" ")
    lines, reasons = [], Counter[str]()
    for name, x, labels in data_sets(random):
        for machine in MACHINES:
            passes, arocs = np.zeros(len(CASES)), []
            for _ in range(TRAININGS):
                scores, positive = models(random, machine, x, labels)
                arocs.append([AROC(ScoredLabels(scores[model], positive)) for model in ("old", "retrained")])
                for case, (new, positives) in enumerate(CASES):
                    for rows in (drawn(random, positive, positives) for _ in range(runs // TRAININGS)):
                        found = outcome(scores[new][rows], scores["old"][rows], positive[rows])
                        passes[case] += found == "passed"
                        reasons[found] += new == "retrained"
            lines.append(passes / runs)
            old, retrained = np.mean(arocs, axis=0)
            print(
                f"{name:20} {machine:9} {old:8.3f} {retrained:10.3f}", *(f"{s:12.1%} " for s in lines[-1]), flush=True
            )
    for at, machine in enumerate(MACHINES):
        print(f"{'all':20} {machine:29}", *(f"{s:12.1%} " for s in np.mean(lines[at :: len(MACHINES)], axis=0)))
    print("Outcomes of the retrained models:", dict(+reasons))


def grouped_outcomes(random: np.random.Generator, positives: int, size: int) -> list[str]:
    """For each of GROUPED_AROCS against the first, on one file."""
    group = np.repeat(np.arange((1 + NEGATIVES_PER_POSITIVE) * positives // size), size)
    positive = group < positives // size

    def noise() -> Floats:
        return np.sqrt(0.8) * random.normal(size=len(group))[group] + np.sqrt(0.2) * random.normal(size=len(group))

    common, arocs = noise(), (GROUPED_AROCS["equal"], *GROUPED_AROCS.values())
    old, *others = (shift(aroc) * positive + (common + noise()) / np.sqrt(2) for aroc in arocs)
    return [outcome(new, old, positive, group) for new in others]


def of_groups(random: np.random.Generator, runs: int) -> None:
    print(f"\nSimulated scores: the share of {runs} files that pass, and that fail for a loss.")
    print("positives  group size", *(f"{name:>15}" for name in GROUPED_AROCS))
    for positives, size in GROUPED:
        found = np.array([grouped_outcomes(random, positives, size) for _ in range(runs)])
        shares = zip((found == "passed").mean(axis=0), (found == "loss").mean(axis=0), strict=True)
        print(f"{positives:9}  {size:10}", *(f"{passed:8.1%} {loss:6.1%}" for passed, loss in shares), flush=True)


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--runs", type=int, default=100, help="fresh files for each figure")
    runs, random = parser.parse_args().runs, np.random.default_rng(0)
    with single_threaded():
        of_fitted_models(random, runs)
        of_groups(random, runs)


if __name__ == "__main__":
    main()
