"""The `splits` section of a spec."""

import math
import re
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from rebalance.core.parameters import Number
from rebalance.spec.values import Axis, Section, Text, number_in, one_of
from rebalance.validation.disjoint_splitters import GivenPartitions, KFold, TimeOrdered
from rebalance.validation.splitters import Draws, Holdout, Splitter

MOST_REPEATS, MOST_FOLDS, MOST_DRAWS = 10_000, 1000, 100_000
TEST_PERIODS = 4  # the number of periods of time that are tested, unless `folds` says otherwise


def _negatives_per_positive(value: Any) -> Any:
    """The papers write an imbalance of 10 both as 1:10 and as 10:1."""
    sides = str(value).replace(" ", "").split(":")
    return sides[sides[0] == "1"] if len(sides) == 2 and "1" in sides else value


def _share(value: Any) -> Any:
    """Besides 0.5, people write 50%, 1/2 and 50:50."""
    match = re.fullmatch(r"(\d+\.?\d*) *(?:%|([/:]) *([1-9]\d*))", str(value))
    if not match:
        return value
    part = float(match[1])
    return part / (float(match[3] or 100) + part * (match[2] == ":"))


def _counts(stated: tuple[int | str, ...] | None) -> list[float | None]:
    return [math.inf if count == "all" else float(count) for count in stated] if stated else [None]


TrainingShare = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_share, json_schema_input_type=float | str)]
Imbalance = Annotated[float, Field(ge=1), BeforeValidator(_negatives_per_positive, json_schema_input_type=float | str)]


class PartitionsSection(Section):
    shorthand = "files"
    files: Annotated[str, *one_of(["keel"])] | None = None
    """KEEL's NAME-5-1tra.dat, NAME-5-1tst.dat and so on."""
    column: Text | None = None
    """A column that gives each row's fold."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.files is None) == (self.column is None):
            raise ValueError("write `partitions: keel`, or `partitions: {column: NAME}`")
        return self


class SplitsSection(Section):
    repeats: Annotated[int, Field(ge=1, le=MOST_REPEATS)] = 20
    """The default is 20, or 1 with `folds`."""
    folds: Annotated[int, Field(ge=1, le=MOST_FOLDS)] | None = None
    """Stratified k-fold; or, with `time`, the number of periods that test."""
    time: Text | None = None
    """A column of dates or numbers. Each period is tested by a model of all earlier rows."""
    partitions: PartitionsSection | None = None
    """Folds that come with the data."""
    draws: Annotated[int, Field(ge=1, le=MOST_DRAWS)] | None = None
    """For a generator: this many times, draw new training rows and new test rows."""
    test_rows: Annotated[int, Field(ge=2, le=10_000_000)] | None = None
    """The test rows of each draw. The default is 5000."""
    train: Axis[TrainingShare] = (0.7,)
    """The share of each class that trains."""
    seed: Axis[Annotated[int, Field(ge=0)]] = (0,)
    test: Text | None = None
    """A fixed test file. All of `dataset` then trains, once."""
    imbalance: Axis[Imbalance] | None = None
    """Thin the training positives to one per this many negatives."""
    train_rows: Axis[Annotated[int | str, *number_in(Number(2, 1e9, ("all",), whole=True))]] | None = None
    """Keep only this many of each split's training rows, at the classes' own shares."""
    train_positives: Axis[Annotated[int | str, *number_in(Number(1, 1e9, ("all",), whole=True))]] | None = None
    """Keep only this many of each split's training positives, and all its negatives."""
    copies: Annotated[str, *one_of(["together", "apart"])] | None = None
    """Whether random splits keep a row's exact and near copies on its side. For your own table, they do."""

    @property
    def design_key(self) -> str | None:
        """The key that decides how the rows are split; None for repeated random splits."""
        return next((key for key in ("draws", "test", "partitions", "time", "folds") if getattr(self, key)), None)

    @model_validator(mode="after")
    def _one_design(self) -> Self:
        given = self.model_fields_set - {"seed", "imbalance", "train_rows", *(["repeats"] if self.repeats == 1 else [])}
        given -= {"train_positives"}
        if self.train_positives and self.imbalance:
            raise ValueError("`train_positives` and `imbalance` both set the number of positives. Remove one")
        if self.test and given & {"train", "repeats"}:
            raise ValueError("a fixed `test` file gives one split. Remove `repeats` and `train`")
        if self.test_rows and not self.draws:
            raise ValueError("`test_rows` is the size of each draw's test set. Add `draws`, or remove it")
        companions = {
            "draws": {"test_rows"},
            "time": {"folds"},
            "folds": {"repeats", "copies"},
            None: {"train", "repeats", "copies"},
        }
        if wrong := given - {self.design_key, *companions.get(self.design_key, ())}:
            raise ValueError(f"`{min(wrong)}` does not go with `{self.design_key}`. Remove one")
        if self.design_key == "folds" and self.folds == 1:
            raise ValueError("k-fold needs `folds` of 2 or more. For one random split, write `repeats: 1`")
        return self

    def splitters(self) -> list[Splitter]:
        return [
            replace(design, train_rows=rows, train_positives=positives)
            for design in self._designs()
            for rows in _counts(self.train_rows)
            for positives in _counts(self.train_positives)
        ]

    def _designs(self) -> list[Splitter]:
        if self.draws:
            return [Draws(repeats=self.draws, seed=seed) for seed in self.seed]
        if self.partitions:
            return [GivenPartitions(seed=seed) for seed in self.seed]
        if self.time:
            return [TimeOrdered(folds=self.folds or TEST_PERIODS, seed=seed) for seed in self.seed]
        if self.folds:
            repeats = self.repeats if "repeats" in self.model_fields_set else 1
            return [KFold(folds=self.folds, repeats=repeats, seed=seed) for seed in self.seed]
        return [Holdout(repeats=self.repeats, train=train, seed=seed) for train in self.train for seed in self.seed]

    @property
    def least_count(self) -> int:
        """The number of splits, as far as it is known without the data."""
        is_repeated = self.design_key is None or "repeats" in self.model_fields_set
        return (self.draws or self.folds or 1) * (self.repeats if is_repeated else 1)
