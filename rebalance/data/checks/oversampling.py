"""Finding rows that SMOTE or one of its relatives made up. Each lies on the line between two real rows of its class.

Honest rows lie on lines too, as on a grid or in repeated measurements. But then those of both classes do.
"""

from collections.abc import Collection, Iterator

import numpy as np
from scipy.special import betainc

from rebalance.core.arrays import Floats, Indices, Mask, row_hashes
from rebalance.data.checks.neighbours import affordable, nearest, standardised
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Doubt

MOST_COLUMNS, MOST_ASKED, FEWEST_ROWS = 24, 100, 15
NEAREST, FURTHEST = 5, 30  # a line runs through one of a row's nearest neighbours, and one that may be further away
FINE_STEP, FINEST_STEP = 0.003, 1e-6  # of a deviation. Columns finer than the first have an equal say in a line
ROUNDING, LEEWAY = 1.5, 0.01  # a column may stray from a line by so many steps, plus that share of the line's length
OFF_THE_LINE = -2  # the evidence of a column that strays further. One that was filled in another way hides no line
CLEAR_LINES = (5, 9, 15, 40)  # of evidence. Rounding leaves little of it, and with few columns chance gives much
LEAST_SHARE, TIMES_THE_OTHER_CLASS, FALSE_ALARM = 0.2, 5, 1e-6
LARGEST_EXCESS = 4  # nobody oversamples a class to more than this many times the other
VOUCHED_COLUMNS = 3


def made_up_rows(dataset: Dataset, kept: Collection[str], *, stays_apart: bool) -> Iterator[Doubt]:
    """A doubt if one class was oversampled along lines.

    It stops `advise` and `fit`, unless the user vouches for the rows: by keeping the columns that the doubt names,
    or, where columns have no names, by asking for plain random splits.
    """
    columns = _measured_columns(dataset)
    found = _class_on_lines(dataset, columns) if len(columns) > 1 else None
    if found is None:
        return
    side, share, of_others = found
    text = (
        f"The file looks oversampled, as by SMOTE, so its score is false: {share:.0%} of {side} lie in line with "
        f"two others, but {of_others:.0%} of the rest."
    )
    if dataset.fields:
        owners = np.repeat([field.name for field in dataset.fields], [field.width for field in dataset.fields])
        names = tuple(owners[columns[:VOUCHED_COLUMNS]].tolist())
        stops = not set(names) <= set(kept)
    else:
        names, stops = (), dataset.is_split_at_random and not stays_apart
    yield Doubt(text, "Use the original file.", names, stops, is_about_rows=True)


def _measured_columns(dataset: Dataset) -> Indices:
    """The columns with the most numbers other than 0 and 1. A line stays a line when other columns are left out."""
    x = dataset.x
    counts = np.bincount(x.indices[(x.data != 1) & ~np.isnan(x.data)], minlength=x.shape[1]) * ~dataset.is_level
    return np.sort(np.argsort(-counts, kind="stable")[: min(MOST_COLUMNS, np.count_nonzero(counts))])


def _class_on_lines(dataset: Dataset, columns: Indices) -> tuple[str, float, float] | None:
    """The class whose rows lie on lines far more often than the other's, and the shares of both that do."""
    rows = slice(dataset.n_train or dataset.own_rows)
    x, positive = dataset.x[rows][:, columns], dataset.positive[rows]
    first = np.unique(row_hashes(x) + positive, return_index=True)[1]
    x, scales = standardised(x[first])
    points, positive = x.toarray(), positive[first]
    points -= points.mean(axis=0)
    for side, suspect in (("positives", positive), ("negatives", ~positive)):
        if min(suspect.sum(), (~suspect).sum()) < FEWEST_ROWS or suspect.sum() > LARGEST_EXCESS * (~suspect).sum():
            continue
        evidence = _evidence_of_lines(points[suspect], np.arange(suspect.sum()), scales)
        if np.mean(evidence > min(CLEAR_LINES)) < LEAST_SHARE:
            continue
        # Chance depends on how crowded the rows are, so one control has just as many. The other may use any rows,
        # since an event often ends a line of one subject's uneventful visits.
        as_many = points[~suspect][: suspect.sum()]
        controls = (
            _evidence_of_lines(as_many, np.arange(len(as_many)), scales),
            _evidence_of_lines(points, np.flatnonzero(~suspect), scales),
        )
        for clear in CLEAR_LINES:
            if all(_far_more_often(evidence > clear, control > clear) for control in controls):
                return side, float(np.mean(evidence > clear)), float(np.mean(controls[0] > clear))
    return None


def _far_more_often(own: Mask, other: Mask) -> bool:
    if own.mean() < max(LEAST_SHARE, TIMES_THE_OTHER_CLASS * other.mean()):
        return False
    # This is the chance that so many of all the rows on lines would be of one class, if the classes were alike.
    return bool(betainc(own.sum(), other.sum() + 1, len(own) / (len(own) + len(other))) < FALSE_ALARM)


def _evidence_of_lines(points: Floats, of_class: Indices, scales: Floats) -> Floats:
    """For a sample of a class's points, the evidence for the best line through each and two of its neighbours.

    Whoever oversampled may have found neighbours before or after scaling the columns, so both are tried.
    """
    asked = of_class[: affordable(MOST_ASKED, len(points))]
    gaps = np.diff(np.sort(points[of_class], axis=0), axis=0)
    steps = np.where(gaps > 0, gaps, np.inf).min(axis=0).clip(FINEST_STEP, 1)
    # A column in which no value repeats was rounded far more finely than its smallest gap.
    least = np.where((gaps > 0).all(axis=0), FINEST_STEP, steps) / 2
    count, best = min(FURTHEST, len(points) - 1), np.zeros(len(asked))
    for space in (points, points * (scales / scales.max())):
        ways = points[nearest(space, asked, count)[0]] - points[asked, None]
        for turn in range(NEAREST):
            best = np.maximum(best, _evidence(ways[:, turn, None], ways[:, turn + 1 :], steps, least).max(axis=1))
    return best


def _evidence(u: Floats, v: Floats, steps: Floats, least: Floats) -> Floats:
    """sum_c log(|s v_c| / |u_c - t v_c|) without its largest term, for the ways u and v from a row to two others.

    t v is the point of the line that is nearest to u, and s v is the shortest stretch between the three rows. So each
    term says how much more exactly column c keeps to the line than chance would. One column is spent on finding t.
    Nothing counts as smaller than its column's `least`, so that neither rounding nor a grid is evidence.
    A column that strays further than rounding explains counts against the line, since columns that merely go
    together would otherwise add up to one.
    """
    weighted = v / (steps + FINE_STEP) ** 2
    t = ((u * weighted).sum(axis=2) / np.maximum((v * weighted).sum(axis=2), FINEST_STEP**2))[..., None]
    stretch, stray = np.minimum(np.minimum(np.abs(t), np.abs(1 - t)), 1) * np.abs(v), np.abs(u - t * v)
    terms = np.log(np.maximum(stretch, least) / np.maximum(stray, least))
    terms[stray > ROUNDING * steps + LEEWAY * stretch] = OFF_THE_LINE
    return np.asarray(terms.sum(axis=2) - terms.max(axis=2))
