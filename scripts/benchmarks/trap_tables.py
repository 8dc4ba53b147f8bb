"""Simulated tables on which random splits promise too much, and tables that only look as if they might."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

FRESH_ROWS, START = 30_000, pd.Timestamp("2022-01-01")


@dataclass
class World:
    """The size, the share of positives and the honest signal of one table."""

    random: np.random.Generator

    def __post_init__(self) -> None:
        self.rows, self.share = int(self.random.choice([900, 1500, 2400])), self.random.choice([0.03, 0.05, 0.08])
        self.weights = self.random.normal(size=int(self.random.choice([3, 6, 10])))
        self.weights *= self.random.choice([0.5, 1.0, 1.5]) / np.linalg.norm(self.weights)

    def columns(self, rows: int) -> np.ndarray:
        return self.random.normal(size=(rows, len(self.weights)))

    def labels(self, x: np.ndarray, extra: np.ndarray | float = 0) -> np.ndarray:
        """Logistic labels at about the world's share of positives."""
        risk = x @ self.weights + extra + self.random.logistic(size=len(x))
        return risk > np.quantile(risk, 1 - self.share)

    def table(self, x: np.ndarray, y: np.ndarray, **first: object) -> pd.DataFrame:
        return pd.DataFrame(first | {f"x{i}": column for i, column in enumerate(x.round(3).T)} | {"y": y.astype(int)})


def _days(days: np.ndarray) -> pd.Index:
    return (START + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")


def groups(world: World) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each person gives several like rows, and has a risk that no column shows."""
    random = world.random
    size, noise, effect = int(random.choice([3, 6, 12])), random.choice([0.1, 0.3, 0.6]), random.choice([3, 6, 12])
    name, form = random.choice(["patient_id", "customer", "subject"]), random.choice(["P{:05d}", "{}"])

    def drawn(rows: int, first: int) -> pd.DataFrame:
        person = np.repeat(np.arange(rows // size), 1 + random.poisson(size - 1, rows // size))
        x = world.columns(rows // size)[person] + noise * world.columns(len(person))
        y = world.labels(x, (effect * random.normal(size=rows // size))[person] + effect * x @ world.weights)
        return world.table(x, y, **{name: [form.format(first + p) for p in person]}).sample(frac=1, random_state=0)

    return drawn(world.rows, 1), drawn(FRESH_ROWS, 10_000)


def runs(world: World) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The risk rises and falls over runs of days. The fresh rows come later."""
    random = world.random
    per_day, length, effect = world.rows / random.choice([365, 700]), random.choice([4, 8, 16]), random.choice([2, 4])
    days = (np.arange(world.rows + FRESH_ROWS) / per_day).astype(int)
    x, run = world.columns(len(days)), days // length
    extra = effect * random.normal(size=run.max() + 1)[run] + effect / 2 * x @ world.weights
    table = world.table(x, world.labels(x, extra), opened=_days(days))
    return table[: world.rows], table[world.rows :]


def sorted_ids(world: World) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The positives were appended last, and the rows were numbered afterwards."""
    name, step = world.random.choice(["loan_id", "ref", "record"]), int(world.random.choice([1, 3, 40]))
    numbers = 1000 + np.cumsum(world.random.integers(1, step + 1, world.rows + FRESH_ROWS))
    x, fresh_x = world.columns(world.rows), world.columns(FRESH_ROWS)
    y = world.labels(x)
    order = np.argsort(y, kind="stable")
    return (
        world.table(x[order], y[order], **{name: numbers[: world.rows]}),
        world.table(fresh_x, world.labels(fresh_x), **{name: numbers[world.rows :]}),
    )


def copies(world: World) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Some or all cases were recorded up to three times."""
    random, fresh_x = world.random, world.columns(FRESH_ROWS)
    x = world.columns(world.rows // 2)
    is_copied = random.random(len(x)) < random.choice([0.3, 1])
    y, rows = world.labels(x), np.repeat(np.arange(len(x)), 1 + is_copied * random.integers(1, 3, len(x)))
    rows = random.permutation(rows)
    return world.table(x[rows], y[rows]), world.table(fresh_x, world.labels(fresh_x))


TRAPS: tuple[Callable[[World], tuple[pd.DataFrame, pd.DataFrame]], ...] = (groups, runs, sorted_ids, copies)


def trap(seed: int) -> tuple[str, pd.DataFrame, pd.DataFrame]:
    kind = TRAPS[seed % len(TRAPS)]
    return kind.__name__, *kind(World(np.random.default_rng(seed)))


def harmless(seed: int) -> pd.DataFrame:
    """Dates, categories and whole numbers. Some of them carry an honest signal, and none ties rows together."""
    world = World(random := np.random.default_rng(seed))
    rows, x = world.rows, world.columns(world.rows)
    days = random.integers(random.choice([300, 1100]), size=rows)
    days = np.sort(days) if seed % 2 else days
    born, age = random.integers(-30_000, -7000, rows), random.integers(18, 90, rows)
    region, state, product = (random.integers(count, size=rows) for count in (5, 30, rows // 10))
    weekend = np.isin((START + pd.to_timedelta(days, "D")).weekday, (5, 6))
    effects = [weekend, born / 8000, age / 25, random.normal(size=5)[region], 0.7 * random.normal(size=30)[state]]
    extra = sum(effect for effect in effects if random.random() < 0.5)
    others = {
        "opened": _days(days),
        "since": _days(born),
        "age": age,
        "price": np.exp(random.normal(13, 1, rows)).round(),
        "index": (100 * special.expit(random.normal(size=rows))).round(),
        "region": [f"region {value}" for value in region],
        "state": [f"S{value}" for value in state],
        "product": [f"K{value:03d}" for value in product],
    }
    return world.table(x, world.labels(x, extra), **others).rename(columns={"index": "Stress Index"})
