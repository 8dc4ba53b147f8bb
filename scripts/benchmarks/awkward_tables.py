"""Simulated tables with the faults of real ones. A seed fixes the population, from which any rows can be drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, special

TRAITS = ("ties", "outliers", "new categories", "gaps", "groups", "few positives", "tiny scales", "text")
WORDS = [first + second + "o" for first in "bcdfghjklmnprstvz" for second in ("al", "em", "ir", "ob", "um", "ak", "ez")]
GROUP_ROWS = 6


@dataclass(frozen=True)
class Population:
    seed: int
    traits: frozenset[str]
    rows: int  # of the training file
    positive_share: float
    signal: float

    @classmethod
    def of(cls, seed: int) -> "Population":
        """Each trait leads in turn, and each of the others joins it in one table of five."""
        random = np.random.default_rng(seed)
        traits = {TRAITS[seed % len(TRAITS)], *(trait for trait in TRAITS if random.random() < 0.2)}
        rows, share = int(random.choice([1500, 3000, 4500])), float(random.choice([0.02, 0.03, 0.05]))
        if "few positives" in traits:
            rows = round(int(random.choice([12, 20, 30])) / share)
        return cls(seed, frozenset(traits), rows, share, float(random.choice([0.7, 1.0, 1.5])))

    def draw(self, rows: int, sample: int) -> pd.DataFrame:
        random = np.random.default_rng([self.seed, sample])
        group = np.arange(rows) // (GROUP_ROWS if "groups" in self.traits else 1)

        def shared_by_groups() -> np.ndarray:
            return 0.9 * random.normal(size=rows)[group] + 0.436 * random.normal(size=rows)

        a, b, c = (shared_by_groups() for _ in range(3))
        if "ties" in self.traits:
            columns = {"a": np.where(a > 1.1, "yes", "no"), "b": np.where(b > 0.3, "yes", "no")}
            risk = 2.2 * (a > 1.1) + 0.6 * (b > 0.3)
        else:
            columns, risk = {"a": 100 + 5 * a, "b": b, "c": c, "d": shared_by_groups()}, a + 0.6 * np.abs(b)
        if "outliers" in self.traits:
            columns["e"] = np.where(np.arange(rows) % self.rows == 7, 99_999, c + shared_by_groups())
            risk = risk + 0.5 * c
        if "tiny scales" in self.traits:
            columns["mol_per_l"] = 1e-9 * (5 + (level := shared_by_groups()))
            risk = risk + level
        if "gaps" in self.traits:
            is_gap = shared_by_groups() > 1.3
            columns["income"], risk = np.where(is_gap, np.nan, shared_by_groups()), risk + 1.8 * is_gap
        if "new categories" in self.traits:
            is_new = (random.random(rows) < 0.06)[group]
            shops = np.where(is_new, 10 + group + sample * 10**6, random.integers(10, size=rows)[group])
            columns["shop"], risk = [f"shop{shop}" for shop in shops], risk + 2.2 * is_new
        if "text" in self.traits:
            topic = shared_by_groups() > 1.2
            chosen = np.where(topic[:, None] & (random.random((rows, 9)) < 0.3), 8, len(WORDS))
            columns["note"] = [" ".join(WORDS[word] for word in row) for row in random.integers(chosen)]
            risk = risk + 2 * topic
        risk = self.signal * risk
        if "groups" in self.traits:
            columns["customer"], risk = [f"c{sample}-{number}" for number in group], risk + 1.5 * shared_by_groups()
        offset = optimize.brentq(lambda value: special.expit(risk + value).mean() - self.positive_share, -60, 20)
        return pd.DataFrame(columns).assign(y=(random.random(rows) < special.expit(risk + offset)).astype(int))
