"""The table of balancing modes. A new one is a `Sampler` and one entry here."""

from rebalance.sampling import neighbours, ratios, simple
from rebalance.sampling.protocol import Sampler

NO_BALANCING = simple.AllRows("none")

SAMPLERS: dict[str, Sampler] = {
    sampler.name: sampler
    for sampler in (
        NO_BALANCING,
        ratios.Proportion("proportion"),
        ratios.Mixture("mixture"),
        ratios.Weight("weight"),
        simple.Cost("cost"),
        simple.Undersample("undersample"),
        simple.Bagging("bagging"),
        simple.Oversample("oversample"),
        neighbours.Smote("smote"),
        neighbours.BorderlineSmote("borderline-smote"),
        neighbours.Adasyn("adasyn"),
        neighbours.SmoteEnn("smote-enn"),
        neighbours.SmoteTomek("smote-tomek"),
        neighbours.Tomek("tomek"),
        neighbours.EditedNeighbours("enn"),
        neighbours.NearMiss("near-miss"),
    )
}


def named_sampler(mode: str, ratio: str = "") -> Sampler:
    """The mode at that ratio. Raises ValueError if the two do not go together."""
    sampler = SAMPLERS[mode]
    if not isinstance(sampler, ratios.RatioSampler):
        if ratio:
            raise ValueError(f"mode {mode} takes no ratios")
        return sampler
    if not ratio:
        raise ValueError(f"mode {mode} needs ratios")
    return sampler.with_ratio(ratio)
