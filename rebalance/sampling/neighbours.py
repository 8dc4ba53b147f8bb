"""The samplers that look at each row's nearest neighbours: SMOTE, its relatives, and the cleaning rules."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from rebalance.core.construction import LIBRARIES
from rebalance.core.parameters import AUTO, Number
from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample, TrainingSet, joined
from rebalance.sampling.protocol import Quota, Sampler
from rebalance.sampling.resampling import resampled, sample_of_new_rows
from rebalance.sampling.simple import AMOUNT, AMOUNTS, Oversample, Undersample

K = Number(1, 1000, (AUTO,), whole=True)
SMOTE_NEIGHBOURS, BORDER_NEIGHBOURS, CLEANING_NEIGHBOURS = 5, 10, 3


@dataclass(frozen=True)
class Smote(Oversample):
    """As `oversample`, but each new row is x + u (x' - x), for one of x's k nearest x' and u uniform on [0, 1]."""

    words = "synthetic positives"

    k: int | None = None

    parameters: ClassVar = {"k": K, "amount": AMOUNT}
    usual_grid: ClassVar = {"k": (SMOTE_NEIGHBOURS, 3, 1, 10), "amount": AMOUNTS}
    libraries = LIBRARIES
    title: ClassVar[str] = "SMOTE"
    exact: ClassVar[bool] = True

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        return replace(super().quota(n_pos, n_neg), made_by=str(self), exact=self.exact)

    def draw(self, data: TrainingSet) -> Sample:
        if min(map(len, data.sampling_order)) == 1:
            return replace(super().draw(data), note=f"{self.title} repeated the only minority row")
        return sample_of_new_rows(data, self, lambda: self._made(data))

    def _made(self, data: TrainingSet) -> tuple[TrainingSet, str]:
        n_pos, n_neg = map(len, data.sampling_order)
        quota = self.quota(n_pos, n_neg)
        if (quota.n_pos, quota.n_neg) == (n_pos, n_neg):
            return data, f"{self.title} added no row, since the classes are past that amount" if self.amount else ""
        wanted = self.k or SMOTE_NEIGHBOURS
        k = min(wanted, min(n_pos, n_neg) - 1)
        sizes = {0: quota.n_neg} if quota.n_neg > n_neg else {1: quota.n_pos}
        grown = self._grown(data, k, sampling_strategy=sizes, random_state=derive_seed(data.seed, "smote") % 2**32)
        lowered = f"{self.title} lowered k to {k}" if k < wanted else ""
        unchanged = f"{self.title} found no row to build on" if len(grown.positive) == len(data.positive) else ""
        return grown, joined(lowered, unchanged)

    def _grown(self, data: TrainingSet, k: int, **arguments: Any) -> TrainingSet:
        from imblearn.over_sampling import SMOTE

        return resampled(data, SMOTE(k_neighbors=k, **arguments))


class BorderlineSmote(Smote):
    """SMOTE from those minority rows whose 10 nearest rows are at least half, but not all, of the other class."""

    title, exact = "Borderline-SMOTE", False

    def _grown(self, data: TrainingSet, k: int, **arguments: Any) -> TrainingSet:
        from imblearn.over_sampling import BorderlineSMOTE

        nearest = min(BORDER_NEIGHBOURS, len(data.positive) - 1)
        return resampled(data, BorderlineSMOTE(k_neighbors=k, m_neighbors=nearest, **arguments))


class Adasyn(Smote):
    """SMOTE, with each minority row used in proportion to the other class's share of its k nearest rows."""

    title, exact = "ADASYN", False

    def _grown(self, data: TrainingSet, k: int, **arguments: Any) -> TrainingSet:
        from imblearn.over_sampling import ADASYN

        try:
            return resampled(data, ADASYN(n_neighbors=k, **arguments))
        except (RuntimeError, ValueError) as error:
            # imbalanced-learn raises where no row has a share, and where every share rounds to no new row.
            if "belong to the majority" in str(error) or "No samples will be generated" in str(error):
                return data
            raise


class SmoteEnn(Smote):
    """SMOTE, after which any row goes whose 3 nearest rows are not all of its class."""

    exact = False

    def _made(self, data: TrainingSet) -> tuple[TrainingSet, str]:
        grown, note = super()._made(data)
        return resampled(grown, _edited_neighbours(grown, CLEANING_NEIGHBOURS, "all")), note


class SmoteTomek(Smote):
    """SMOTE, after which any two rows go that differ in class and are each other's nearest."""

    exact = False

    def _made(self, data: TrainingSet) -> tuple[TrainingSet, str]:
        from imblearn.under_sampling import TomekLinks

        grown, note = super()._made(data)
        return resampled(grown, TomekLinks(sampling_strategy="all")), note


class Tomek(Sampler):
    """A majority row goes if it and a minority row are each other's nearest."""

    words = "fewer negatives near the positives"

    libraries = LIBRARIES

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        self.require_both_classes(n_pos, n_neg)
        return Quota(n_pos, n_neg, made_by=str(self), exact=False)

    def draw(self, data: TrainingSet) -> Sample:
        return sample_of_new_rows(data, self, lambda: (resampled(data, self._cleaner(data)), ""))

    def _cleaner(self, data: TrainingSet) -> Any:
        from imblearn.under_sampling import TomekLinks

        return TomekLinks()


@dataclass(frozen=True)
class EditedNeighbours(Tomek):
    """A majority row goes unless its k nearest rows, 3 by default, are all of its class."""

    k: int | None = None

    parameters: ClassVar = {"k": K}
    usual_grid: ClassVar = {"k": (CLEANING_NEIGHBOURS, 1, 5, 10)}

    def _cleaner(self, data: TrainingSet) -> Any:
        return _edited_neighbours(data, self.k or CLEANING_NEIGHBOURS, "auto")


@dataclass(frozen=True)
class NearMiss(Undersample):
    """As `undersample`, but it keeps the rows with the least mean distance to their k nearest minority rows."""

    k: int | None = None

    parameters: ClassVar = {"k": K, "amount": AMOUNT}
    usual_grid: ClassVar = {"k": (CLEANING_NEIGHBOURS, 1, 5, 10), "amount": AMOUNTS}
    libraries = LIBRARIES

    def quota(self, n_pos: int, n_neg: int) -> Quota:
        return replace(super().quota(n_pos, n_neg), made_by=str(self))

    def draw(self, data: TrainingSet) -> Sample:
        return sample_of_new_rows(data, self, lambda: self._kept(data))

    def _kept(self, data: TrainingSet) -> tuple[TrainingSet, str]:
        from imblearn import under_sampling

        n_pos, n_neg = map(len, data.sampling_order)
        quota, wanted = self.quota(n_pos, n_neg), self.k or CLEANING_NEIGHBOURS
        k = min(wanted, n_pos, n_neg)
        sizes = {1: quota.n_pos} if n_pos > n_neg else {0: quota.n_neg}
        kept = resampled(data, under_sampling.NearMiss(sampling_strategy=sizes, n_neighbors=k))
        return kept, f"NearMiss lowered k to {k}" if k < wanted else ""


def _edited_neighbours(data: TrainingSet, k: int, classes: str) -> Any:
    from imblearn.under_sampling import EditedNearestNeighbours

    return EditedNearestNeighbours(sampling_strategy=classes, n_neighbors=min(k, len(data.positive) - 1))
