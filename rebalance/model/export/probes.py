"""Made-up rows on which an exported file must agree with `predict`: usual values, and those at which it could fail."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from rebalance.core.arrays import Floats, Indices
from rebalance.data.readers.parquet import typed_table
from rebalance.data.readers.table import Table
from rebalance.features.preprocessing import Preprocessor
from rebalance.features.quantiles import QuantileMap
from rebalance.learners.boosting import BoostedModel
from rebalance.learners.forest import TreesModel
from rebalance.learners.models import MeanModel, ScoringModel
from rebalance.model.export.inputs import NAMELESS_INPUT, needed_fields
from rebalance.model.export.kinds import INPUTS, Draws
from rebalance.model.export.machines import members_of
from rebalance.model.export.trees import boosted_trees, forest_trees
from rebalance.model.trained_model import TrainedModel

ROWS, FEWEST_ROWS, MOST_CELLS = 2000, 50, 10_000_000
PLACE = Path("The rows that check the export")


def probe_rows(model: TrainedModel) -> tuple[dict[str, np.ndarray], Table]:
    """The same rows twice: by column for ONNX, and as the cells that `predict` reads."""
    layout, random = model.layout, np.random.default_rng(0)
    rows = int(np.clip(MOST_CELLS // layout.matrix_width, FEWEST_ROWS, ROWS))
    draws = Draws(rows, random, _usual_values(model, random), _cut_values(model))
    if not layout.fields:
        x = np.zeros((rows, layout.width))
        for column in draws.usual:
            x[:, column] = draws.numbers(column, [0.0])
        # Rows of every density, since a kernel gives the same score to all rows that are far from its own.
        x *= random.random(x.shape) < random.random((rows, 1)) ** 3 + (np.arange(rows) % 4 == 0)[:, None]
        matrix = sparse.hstack([sparse.csr_matrix((rows, layout.first_column)), sparse.csr_matrix(x)], format="csr")
        lines, unit = np.arange(1, rows + 1), "line" if layout.is_libsvm else "row"
        return {NAMELESS_INPUT: x}, Table(PLACE, lines, lines, (), {}, matrix, nameless=True, unit=unit)

    entries, columns = {kind: entry(model) for kind, entry in INPUTS.items()}, {}
    # Without a header, `predict` finds the columns by their positions.
    names = [field.name for field in layout.fields] if layout.has_header else layout.names
    cells = dict.fromkeys(names, pa.array([""] * rows))
    for field in needed_fields(model):
        values, written = entries[type(field)].probe(field, draws)
        columns[field.name], cells[field.name] = values, pa.array(written)
    return columns, typed_table(pa.table(cells), PLACE)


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
