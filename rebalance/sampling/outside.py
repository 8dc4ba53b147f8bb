"""Any class with imbalanced-learn's `fit_resample`, as a sampler."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import canonical_csr, row_hashes
from rebalance.core.construction import Construction
from rebalance.core.outside import OutsideComponent
from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample, TrainingSet
from rebalance.sampling.protocol import Quota, Sampler
from rebalance.sampling.resampling import resampled, sample_of_new_rows

UNCHANGED = "the sampler returned the training rows unchanged"


@dataclass(frozen=True)
class OutsideSampler(OutsideComponent, Sampler):
    def quota(self, n_pos: int, n_neg: int) -> Quota:
        self.require_both_classes(n_pos, n_neg)
        sampler = self.construction.build()
        grows = getattr(sampler, "_sampling_type", "") == "over-sampling"
        neighbours = getattr(sampler, "k_neighbors", getattr(sampler, "n_neighbors", None))
        if grows and isinstance(neighbours, int) and neighbours >= min(n_pos, n_neg):
            raise ValueError(
                f"{self.name} looks for {neighbours} neighbours among {min(n_pos, n_neg)} minority rows. "
                "Lower that number in `params`, or use mode smote, which lowers it by itself"
            )
        sizes = (max(n_pos, n_neg),) * 2 if grows else (n_pos, n_neg)
        if getattr(sampler, "_sampling_type", "") == "under-sampling":
            sizes = (min(n_pos, n_neg),) * 2
        return Quota(*sizes, made_by=self.construction.text, exact=False)

    def draw(self, data: TrainingSet) -> Sample:
        def make() -> tuple[TrainingSet, str]:
            made = resampled(data, self.construction.build(derive_seed(data.seed, "sampler")))
            return made, UNCHANGED if np.array_equal(_contents(made), _contents(data)) else ""

        return sample_of_new_rows(data, self, make)


def _contents(rows: TrainingSet) -> np.ndarray:
    """Equal for two sets of the same rows and labels, in whatever order."""
    return np.sort(row_hashes(canonical_csr(rows.x)) + rows.positive)


def outside_sampler(name: str, construction: Construction) -> OutsideSampler:
    """Raises ValueError if the class is not a sampler."""
    if not hasattr(construction.validated(), "fit_resample"):
        raise ValueError(f"{construction.reference.attribute} is not a sampler: it has no `fit_resample`")
    return OutsideSampler(name, construction=construction)
