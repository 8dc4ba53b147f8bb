"""The export's table of kinds: what each is as an ONNX input, and the made-up cells that try it.

A model that uses a kind without an entry is refused.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.data.columns.column import gap_codes
from rebalance.data.columns.date_features import (
    DATE_NUMBERS,
    DATE_PARTS,
    DAYS_PER_YEAR,
    MONTHS,
    SECONDS_PER_DAY,
    THURSDAY,
    WEEKDAYS,
)
from rebalance.data.columns.kinds import Category, Date, Field, Number
from rebalance.data.columns.kinds.number import LARGEST_VALUE
from rebalance.model.accepted_ranges import SECONDS_PER_YEAR, AcceptedRange, accepted_ranges, converted_unit
from rebalance.model.export.graph import DOUBLE, INTEGER, STRING, Graph
from rebalance.model.export.spellings import NULL, UNKNOWN, level_columns, null_is_a_gap, spellings_of
from rebalance.model.trained_model import Classifier, TrainedModel

ODD_SHARE, CUT_SHARE = 0.1, 0.4  # of a column's made-up cells
MOST_SECONDS = 9e9  # from 1970, which pandas can hold in any unit


class Assembly:
    """The model's matrix, as each kind adds its columns to it."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.numbers, self.choices, self.groups = graph, list[str](), list[str](), list[Indices]()
        self.columns: list[int | None] = []  # the matrix column of each column of `numbers`, if it has one
        self.amounts: str | None = None


@dataclass(frozen=True)
class Draws:
    """Made-up numbers for matrix columns: usual values, those on the trees' cuts, and odd ones."""

    rows: int
    random: np.random.Generator
    usual: Mapping[int, list[float]]
    cuts: Mapping[int, Floats]

    def numbers(self, column: int, odd: list[float]) -> Floats:
        random, rows = self.random, self.rows
        values = random.choice(self.usual.get(column, [0.0, 1.0]), rows)
        for share, pool in ((CUT_SHARE, self.cuts.get(column, [])), (ODD_SHARE, odd)):
            values = np.where(random.random(rows) < share, random.choice(pool, rows), values) if len(pool) else values
        return values


class Input(ABC):
    """One kind's inputs to one model."""

    element = DOUBLE

    def __init__(self, model: TrainedModel) -> None:
        self.model, self.codes = model, gap_codes(model.options, is_typed=True)
        self.start = {field.name: span.start for field, span in model.layout.spans()}
        self.ranges = {model.layout.fields[index].name: span for index, span in accepted_ranges(model).items()}

    @abstractmethod
    def words(self, field: Any) -> str:
        """What to pass for that column."""

    @abstractmethod
    def encode(self, x: str, fields: Sequence[Any], into: Assembly) -> None:
        """From all inputs of this kind, side by side in `x`."""

    @abstractmethod
    def probe(self, field: Any, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
        """Made-up values twice: as ONNX takes them, and as the cells that `predict` reads."""

    def _accepted(self, field: Field, values: Floats, draws: Draws) -> Floats:
        """The values, with others from all over the column's range in place of those that the file would refuse."""
        if (span := self.ranges.get(field.name)) is None:
            return values
        others = draws.random.uniform(max(span.least, -MOST_SECONDS), min(span.most, MOST_SECONDS), draws.rows)
        return np.where(span.excludes(values) & ~np.isin(values, self.codes), others, values)


class NumberInput(Input):
    def words(self, field: Number) -> str:
        if field.is_flag:
            return "1 for yes and 0 for no"
        accepted, plain = self.ranges.get(field.name), f"a number in {field.unit}" if field.unit else "a number"
        return (accepted.words if accepted else converted_unit(field) or plain) + field.limit_words

    def encode(self, x: str, fields: Sequence[Number], into: Assembly) -> None:
        graph, amount = into.graph, self.model.amount
        x = _numbers(graph, x, fields, self.model, self.ranges)
        if amount:
            amounts = graph.take(x, [[field.name for field in fields].index(amount.field.name)])
            into.amounts = graph("Where", graph("IsNaN", amounts), float(amount.median), amounts)
        if any(is_empty := [field.is_empty for field in fields]):
            x = graph("Add", x, np.where(is_empty, np.nan, 0))
        into.numbers.append(x)
        into.columns += [self.start.get(field.name) for field in fields]

    def probe(self, field: Number, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
        values = draws.numbers(self.start.get(field.name, -1), [np.nan, np.nan, 0.0, *self.codes])
        values, amount = self._accepted(field, values, draws), self.model.amount
        if amount and field.name == amount.field.name:
            values = (
                values if field.name in self.start else values * draws.random.exponential(amount.median, draws.rows)
            )
            values = np.where(values < 0, np.nan, values)
        return values, values


class CategoryInput(Input):
    element = STRING

    def words(self, field: Category) -> str:
        is_gap = null_is_a_gap(field, self.model.options)
        return "a category" + ("" if is_gap else ' (None is one, so pass "" for a gap)')

    def encode(self, x: str, fields: Sequence[Category], into: Assembly) -> None:
        starts = [self.start[field.name] for field in fields]
        into.choices.append(level_columns(into.graph, x, fields, starts, self.model.options))
        into.groups += [start + np.arange(field.width) for start, field in zip(starts, fields, strict=True)]

    def probe(self, field: Category, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
        values = _categories(field, self.model, draws.rows, draws.random)
        written = np.where((values == NULL) & null_is_a_gap(field, self.model.options), "", values)
        return np.where(values == NULL, np.array(None), np.where(values == "nan", np.nan, values)), written


class DateInput(Input):
    def words(self, field: Date) -> str:
        return self.ranges[field.name].words

    def encode(self, x: str, fields: Sequence[Date], into: Assembly) -> None:
        graph = into.graph
        x = _numbers(graph, _without_placeholders(graph, x, fields), fields, self.model, self.ranges)
        *numbers, weekday, month, is_gap = _date_parts(graph, x)
        # A date that lacks parts lacks the first ones.
        firsts = np.array([self.start[field.name] + field.width - len(DATE_PARTS) for field in fields])
        into.numbers += numbers
        for at, part in enumerate(DATE_NUMBERS):
            into.columns += [
                int(first) + at if part in f.levels else None for f, first in zip(fields, firsts, strict=True)
            ]
        for index, parts in ((weekday, WEEKDAYS), (month, MONTHS)):
            group_starts = firsts + DATE_PARTS.index(parts[0])
            into.choices.append(graph("Where", is_gap, UNKNOWN, graph("Add", index, group_starts)))
            into.groups += [first + np.arange(len(parts)) for first in group_starts]

    def probe(self, field: Date, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
        years = draws.numbers(self.start[field.name] if field.has_trend else -1, [np.nan, np.nan, -3.3, 0.0, 130.2])
        is_moved = draws.random.random(draws.rows) < (0.5 if field.has_trend else 1)
        years += is_moved * draws.random.uniform(-1, 1, draws.rows)
        values = np.round(self._accepted(field, (years * SECONDS_PER_YEAR).clip(-MOST_SECONDS, MOST_SECONDS), draws))
        if days := sorted(field.timeline.placeholder_days):
            is_placeholder = draws.random.random(draws.rows) < ODD_SHARE / 2
            values = np.where(is_placeholder, draws.random.choice(days, draws.rows) * SECONDS_PER_DAY, values)
        moments = np.nan_to_num(values).astype(np.int64).astype("M8[s]").astype(str)
        return values, np.where(np.isnan(values) | np.isin(values, self.codes), "", moments)


INPUTS: dict[type[Field], type[Input]] = {Number: NumberInput, Category: CategoryInput, Date: DateInput}


def _numbers(
    graph: Graph, x: str, fields: Sequence[Field], model: Classifier, ranges: Mapping[str, AcceptedRange]
) -> str:
    """The inputs with NaN for each code of a gap, once all others are within their limits."""
    for code in sorted(set(gap_codes(model.options, is_typed=True))):
        x = graph("Where", graph("Equal", x, code), np.nan, x)
    least, most = np.full(len(fields), -LARGEST_VALUE), np.full(len(fields), LARGEST_VALUE)
    messages = ["a number is infinite" + (", or an amount is negative" if model.amount else "")] * len(fields)
    for place, field in enumerate(fields):
        is_amount = model.amount and field.name == model.amount.field.name
        if accepted := ranges.get(field.name):
            least[place], most[place] = np.clip([accepted.least, accepted.most], -LARGEST_VALUE, LARGEST_VALUE)
            messages[place] = f"column {field.name} must be {accepted.words}" + (
                ", and not negative" if is_amount else ""
            )
        if is_amount:
            least[place] = 0
    return graph.refusing(x, graph("Or", graph("Less", x, least), graph("Greater", x, most)), messages)


def _without_placeholders(graph: Graph, x: str, fields: Sequence[Date]) -> str:
    """NaN for a time on a placeholder's day."""
    days = graph("Floor", graph("Div", x, float(SECONDS_PER_DAY)))
    for day in sorted({day for field in fields for day in field.timeline.placeholder_days}):
        of_fields = np.array([day if day in field.timeline.placeholder_days else np.nan for field in fields], float)
        x = graph("Where", graph("Equal", days, of_fields), np.nan, x)
    return x


def _date_parts(graph: Graph, seconds: str) -> tuple[str, str, str, str, str]:
    """The trend, the hour, the weekday from Monday as 0, the month from January as 0, and whether it is a gap."""
    is_gap, in_days = graph("IsNaN", seconds), graph("Div", seconds, float(SECONDS_PER_DAY))
    whole_days = graph("Floor", in_days)
    hour = graph("Div", graph("Sub", seconds, graph("Mul", whole_days, float(SECONDS_PER_DAY))), 3600.0)
    days = graph("Cast", graph("Where", is_gap, 0.0, whole_days), to=INTEGER)
    weekday = graph("Mod", graph("Add", days, THURSDAY), 7)
    # This is Neri and Schneider's calendar arithmetic, in which years start in March, and days on 1 March of year 0.
    of_century = graph("Div", graph("Mod", graph("Add", graph("Mul", days, 4), 4 * 719_468 + 3), 146_097), 4)
    of_year = graph("Div", graph("Mod", graph("Add", graph("Mul", of_century, 4), 3), 1461), 4)
    month = graph("Gather", ((5 * np.arange(366) + 2) // 153 + 2) % 12, of_year)
    return graph("Div", in_days, DAYS_PER_YEAR), hour, weekday, month, is_gap


def _categories(field: Category, model: TrainedModel, rows: int, random: np.random.Generator) -> np.ndarray:
    spellings = spellings_of(field, model.options)
    odd = [*spellings, *(f" {cell.replace(' ', '  ')}\t" for cell in spellings)]
    odd += [cell.swapcase() for cell in spellings if cell.isascii()]
    odd += ["", NULL, "a category that is new"] * (1 + len(odd) // 6)
    levels = sorted(set(spellings).intersection(field.levels))
    cells = np.resize(random.permutation(np.array(levels or [""], object)), rows)
    cells = np.where(random.random(rows) < 2 * ODD_SHARE, random.choice(np.array(odd, object), rows), cells)
    return random.permutation(cells)
