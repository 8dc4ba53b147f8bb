"""Made-up rows on which an exported file must agree with `predict`: usual values, and those at which it could fail."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from rebalance.core.arrays import Floats, Indices
from rebalance.data.columns.encoding import gap_codes
from rebalance.data.dataset import Field
from rebalance.data.readers.parquet import typed_table
from rebalance.data.readers.table import Table
from rebalance.features.preprocessing import Preprocessor
from rebalance.features.quantiles import QuantileMap
from rebalance.learners.boosting import BoostedModel
from rebalance.learners.forest import TreesModel
from rebalance.learners.models import MeanModel, ScoringModel
from rebalance.model.accepted_ranges import SECONDS_PER_YEAR
from rebalance.model.export.inputs import NAMELESS_INPUT, input_ranges, needed_fields
from rebalance.model.export.machines import members_of
from rebalance.model.export.spellings import NULL, null_is_a_gap, spellings_of
from rebalance.model.export.trees import boosted_trees, forest_trees
from rebalance.model.trained_model import TrainedModel

ROWS, FEWEST_ROWS, MOST_CELLS = 2000, 50, 10_000_000
ODD_SHARE, CUT_SHARE = 0.1, 0.4  # of a column's cells
MOST_SECONDS = 9e9  # from 1970, which pandas can hold in any unit
PLACE = Path("The rows that check the export")


def probe_rows(model: TrainedModel) -> tuple[dict[str, np.ndarray], Table]:
    """The same rows twice: by column for ONNX, and as the cells that `predict` reads."""
    layout, random = model.layout, np.random.default_rng(0)
    rows = int(np.clip(MOST_CELLS // layout.matrix_width, FEWEST_ROWS, ROWS))
    usual, cuts = _usual_values(model, random), _cut_values(model)

    def numbers(column: int, odd: list[float]) -> Floats:
        values = random.choice(usual.get(column, [0.0, 1.0]), rows)
        for share, pool in ((CUT_SHARE, cuts.get(column, [])), (ODD_SHARE, odd)):
            values = np.where(random.random(rows) < share, random.choice(pool, rows), values) if len(pool) else values
        return values

    if not layout.fields:
        x = np.zeros((rows, layout.width))
        for column in usual:
            x[:, column] = numbers(column, [0.0])
        # Rows of every density, since a kernel gives the same score to all rows that are far from its own.
        x *= random.random(x.shape) < random.random((rows, 1)) ** 3 + (np.arange(rows) % 4 == 0)[:, None]
        matrix = sparse.hstack([sparse.csr_matrix((rows, layout.first_column)), sparse.csr_matrix(x)], format="csr")
        lines, unit = np.arange(1, rows + 1), "line" if layout.is_libsvm else "row"
        return {NAMELESS_INPUT: x}, Table(PLACE, lines, lines, (), {}, matrix, nameless=True, unit=unit)

    start, columns = {field.name: span.start for field, span in layout.spans()}, {}
    # Without a header, `predict` finds the columns by their positions.
    names = [field.name for field in layout.fields] if layout.has_header else layout.names
    cells = dict.fromkeys(names, pa.array([""] * rows))
    ranges, codes = input_ranges(model), gap_codes(model.options, is_typed=True)

    def accepted(field: Field, values: Floats) -> Floats:
        """The values, with others from all over the column's range in place of those that the file would refuse."""
        if (span := ranges.get(field.name)) is None:
            return values
        others = random.uniform(max(span.least, -MOST_SECONDS), min(span.most, MOST_SECONDS), rows)
        return np.where(span.excludes(values) & ~np.isin(values, codes), others, values)

    for field in needed_fields(model):
        if field.kind == "nominal":
            values = _categories(field, model, rows, random)
            written = np.where((values == NULL) & null_is_a_gap(field, model.options), "", values)
            values = np.where(values == NULL, np.array(None), np.where(values == "nan", np.nan, values))
        elif field.kind == "date":
            years = numbers(start[field.name] if field.has_trend else -1, [np.nan, np.nan, -3.3, 0.0, 130.2])
            is_moved = random.random(rows) < (0.5 if field.has_trend else 1)
            years += is_moved * random.uniform(-1, 1, rows)
            values = np.round(accepted(field, (years * SECONDS_PER_YEAR).clip(-MOST_SECONDS, MOST_SECONDS)))
            moments = np.nan_to_num(values).astype(np.int64).astype("M8[s]").astype(str)
            written = np.where(np.isnan(values) | np.isin(values, codes), "", moments)
        else:
            values = accepted(field, numbers(start.get(field.name, -1), [np.nan, np.nan, 0.0, *codes]))
            if model.amount and field.name == model.amount.field.name:
                values = values if field.name in start else values * random.exponential(model.amount.median, rows)
                values = np.where(values < 0, np.nan, values)
            written = values
        columns[field.name], cells[field.name] = values, pa.array(written)
    return columns, typed_table(pa.table(cells), PLACE)


def _categories(field: Field, model: TrainedModel, rows: int, random: np.random.Generator) -> np.ndarray:
    spellings = spellings_of(field, model.options)
    odd = [*spellings, *(f" {cell.replace(' ', '  ')}\t" for cell in spellings)]
    odd += [cell.swapcase() for cell in spellings if cell.isascii()]
    odd += ["", NULL, "a category that is new"] * (1 + len(odd) // 6)
    levels = sorted(set(spellings).intersection(field.levels))
    cells = np.resize(random.permutation(np.array(levels or [""], object)), rows)
    cells = np.where(random.random(rows) < 2 * ODD_SHARE, random.choice(np.array(odd, object), rows), cells)
    return random.permutation(cells)


def _usual_values(model: TrainedModel, random: np.random.Generator) -> dict[int, list[float]]:
    """For matrix columns, the profile's quantiles. Old models have none, so the scaling gives some values too."""
    profile, values = model.record.profile, defaultdict[int, list[float]](list)
    for column, *known in zip(profile.columns.tolist(), profile.cuts, profile.least, profile.most, strict=False):
        if len(finite := [value for value in np.hstack(known).tolist() if np.isfinite(value)]):
            values[column] += finite
    for member in members_of(model):
        steps, sources = member.preprocessor, member.preprocessor.sources(model.layout.matrix_width)
        for place in np.flatnonzero(steps.columns < model.layout.matrix_width).tolist():
            around = _unprepared(steps, place, random.normal(size=4))
            values[int(sources[place])] += [float(steps.fill[place]), *around.tolist()]
    return dict(values)


def _cut_values(model: TrainedModel) -> dict[int, Floats]:
    """For matrix columns, the values on the trees' cuts, and the doubles next to them."""
    values, width = defaultdict(list), model.layout.matrix_width
    for member in members_of(model):
        steps, sources = member.preprocessor, member.preprocessor.sources(width)
        for columns, cuts in _cuts(member.machine):
            for place in np.unique(columns[steps.columns[columns] < width]).tolist():
                on = _unprepared(steps, place, np.unique(cuts[columns == place]))
                near = np.concatenate([np.nextafter(on, -np.inf), on, np.nextafter(on, np.inf)])
                values[int(sources[place])].append(np.where((np.abs(near) > 1e-30) & (np.abs(near) < 1e99), near, 0))
    return {column: np.concatenate(arrays) for column, arrays in values.items()}


def _cuts(machine: ScoringModel) -> Iterator[tuple[Indices, Floats]]:
    if isinstance(machine, MeanModel):
        for member in machine.members:
            yield from _cuts(member)
    elif isinstance(machine, BoostedModel):
        trees = boosted_trees(machine, is_dense=False)
        yield trees.column, trees.cut
    elif isinstance(machine, TreesModel):
        trees = forest_trees(machine)
        yield trees.column, trees.cut + (machine.precision.shift[trees.column] if machine.precision else 0)


def _unprepared(steps: Preprocessor, place: int, prepared: Floats) -> Floats:
    """The values that lead to these in a prepared column, as far as that column alone decides."""
    values = prepared * steps.spread[place] + steps.shift[place]
    if isinstance(steps.reshaping, QuantileMap) and len(found := np.flatnonzero(steps.reshaping.columns == place)):
        knots = steps.reshaping.knots[found[0]]
        levels = np.linspace(0, 1, len(knots))
        return np.interp(values + np.interp(0, knots, levels), levels, knots)
    return values
