"""The checks that data must pass before a model of it is recommended or trained."""

from collections.abc import Sequence

from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.data.columns.labels import TO_RANK
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Remarks
from rebalance.validation.partition import DivisibleRows

FEWEST_POSITIVE_UNITS = 4  # three train, so that inner folds work, and one tests


def require_learnable(dataset: Dataset, remarks: Remarks, where: str = "") -> None:
    """Raise RebalanceError if any score on this data would be false or meaningless. `where` says where keys go."""
    if (units := positive_units(dataset)) < FEWEST_POSITIVE_UNITS:
        unit = "row" if dataset.groups is None else "different row" if dataset.copies else "group"
        raise RebalanceError(
            f"{dataset.name}: too few positives to judge a model by. The rarer class is in {counted(units, unit)}, "
            f"and at least {FEWEST_POSITIVE_UNITS} are needed. {TO_RANK}"
        )
    stops = [doubt for doubt in remarks.doubts if doubt.stops]
    # Made-up rows come first, because their odd values can make an honest column look like a leak.
    if made_up := next((doubt for doubt in stops if doubt.is_about_rows), None):
        plain = "`splits.copies: apart` in the spec" if where else "`split: random`"
        way_on = _keys("keep", made_up.columns) + where if made_up.columns else plain
        raise RebalanceError(
            f"{dataset.name}: {made_up.text}\n"
            "Each made-up row is a blend of real ones, so a model would be tested on rows that it has as good as seen. "
            "Even pure noise scores well that way.\n"
            "Use the original file, from before the oversampling. rebalance tries re-balancing itself, on training "
            "rows only.\n"
            f"If every row is a real case, go on with {way_on}."
        )
    if stops:
        names = [name for doubt in stops for name in doubt.columns]
        ignore, keep = _keys("ignore", names), _keys("keep", names)
        raise RebalanceError(
            f"{dataset.name}: a model would only read the label off {listed(names)}.\n"
            + "".join(f"  {doubt.text}\n" for doubt in stops)
            + f"If that is known only after the outcome, leave it out with {ignore}{where}.\n"
            + f"If it is truly known beforehand, go on with {keep}{where}."
        )


def positive_units(dataset: Dataset) -> int:
    """The training rows of the rarer class, or their groups."""
    rows = slice(dataset.n_train)
    groups = None if dataset.groups is None else dataset.groups[rows]
    return DivisibleRows(dataset.positive[rows], groups).fewest_units()


def _keys(key: str, names: Sequence[str]) -> str:
    return " ".join(f"`{key}: {_as_argument(name)}`" for name in names)


def _as_argument(name: str) -> str:
    return name if name.replace(".", "_").isidentifier() or name.isdecimal() else f'"{name}"'
