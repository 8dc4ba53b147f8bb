"""Contributions by the user's own names: for each row, and as what drives the model's scores in general."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats, Indices, Mask, canonical_csr, column_counts
from rebalance.data.cells.text import CHARACTERS, usual_words
from rebalance.data.columns.column import Column
from rebalance.data.columns.kinds import Field, Number, Text
from rebalance.data.layout import Layout, matching_columns
from rebalance.data.readers.table import Table, as_text
from rebalance.data.source import ReadOptions
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.models import BLOCK_CELLS, LinearModel
from rebalance.model.reasons.attribution import Attribution, attribute
from rebalance.model.reasons.ngrams import moved_to_words
from rebalance.model.trained_model import Classifier, Driver, TrainedModel

MOST_ROWS_AT_ONCE, MOST_DRIVERS = 1000, 1000
EXPLAINED_ROWS = 150  # training rows of each class, so that the rare one has an equal say


def typical_row(x: sparse.csr_matrix, layout: Layout, people: People) -> sparse.csr_matrix:
    """Each number's median, each commonest category, no word, and no weekday or month."""
    used = column_counts(x)
    row = people.medians(x, np.flatnonzero(2 * used >= x.shape[0]))
    for field, span in layout.spans():
        row[span] = field.typical(row[span], used[span])
    return sparse.csr_matrix(row)


def words_of_stems(table: Table, layout: Layout, people: People) -> dict[str, str]:
    """The usual word behind each of the layout's stems, if enough people have it in one column."""
    usual: dict[str, str] = {}
    for field in (field for field in layout.fields if field.vocabulary):
        known, of_field = set(field.levels), usual_words(as_text(table.column(field.name)), people)
        usual = {stem: word for stem, word in of_field.items() if stem in known} | usual
    return usual


def named_spans(layout: Layout, nameless: Indices) -> list[tuple[Field, slice]]:
    """The layout's fields with their matrix columns. If it has none, each of the columns `nameless` is a field."""
    return layout.spans() or [(Number(layout.feature_name(c)), slice(c, c + 1)) for c in nameless.tolist()]


class Explainer:
    """A reason is a whole column of the file, or one word of a free text."""

    def __init__(self, model: Classifier, typical: sparse.csr_matrix, words: Mapping[str, str]) -> None:
        self._model, self._layout, self._typical, self._words = model, model.layout, typical, words

    @classmethod
    def of(cls, model: TrainedModel) -> "Explainer":
        return cls(model, model.record.typical, model.record.words)

    @cached_property
    def _reason_of_column(self) -> Indices:
        """For each matrix column, the reason that it counts under. A reason is numbered by its first matrix column."""
        first = np.arange(self._layout.matrix_width)
        for field, span in self._layout.spans():
            if not field.vocabulary:
                first[span] = span.start
        return first

    def _by_column(self, x: sparse.csr_matrix) -> Attribution:
        step = int(np.clip(BLOCK_CELLS // x.shape[1], 1, MOST_ROWS_AT_ONCE))
        blocks = [
            attribute(self._model, x[start : start + step], self._typical) for start in range(0, x.shape[0], step)
        ]
        return Attribution(blocks[0].base, sparse.vstack([block.parts for block in blocks], format="csr"))

    def _by_reason(self, parts: sparse.csr_matrix) -> sparse.csr_matrix:
        merged = sparse.csr_matrix(
            (parts.data, self._reason_of_column[parts.indices], parts.indptr), parts.shape, copy=True
        )
        return canonical_csr(merged)

    def reasons(
        self,
        table: Table,
        x: sparse.csr_matrix,
        options: ReadOptions,
        count: int,
        further: sparse.csr_matrix | None = None,
        *,
        flagged: Mask | None = None,
    ) -> dict[str, list[Any]]:
        """Output columns with the base score, and each row's largest contributions in size.

        A flagged row gets only those that raise its score.
        `further` holds contributions by matrix column that are added to the model's.
        """
        attribution = self._by_column(x)
        if further is not None:
            attribution = Attribution(attribution.base, attribution.parts + further)
        by_reason, word_reasons = self._with_whole_words(self._by_reason(attribution.parts), table, options)
        parts = by_reason.tocoo()
        if flagged is not None:
            parts.data[flagged[parts.row] & (parts.data < 0)] = 0
            parts.eliminate_zeros()
        order = np.lexsort((parts.col, -np.abs(parts.data), parts.row))
        rank = np.arange(parts.nnz) - np.searchsorted(parts.row[order], parts.row[order])
        kept, rank = order[rank < count], rank[rank < count]
        texts, sizes = np.full((count, x.shape[0]), "", object), np.full((count, x.shape[0]), None)
        rows, reasons = parts.row[kept], parts.col[kept]
        is_word = reasons >= x.shape[1]
        texts[rank[is_word], rows[is_word]] = np.array(word_reasons, object)[reasons[is_word] - x.shape[1]]
        texts[rank[~is_word], rows[~is_word]] = self._reason_texts(table, x, options, rows[~is_word], reasons[~is_word])
        sizes[rank, rows] = parts.data[kept].tolist()
        columns = {"base_score": [attribution.base] * x.shape[0]}
        for place in range(count):
            columns[f"reason_{place + 1}"] = texts[place].tolist()
            columns[f"contribution_{place + 1}"] = sizes[place].tolist()
        return columns

    def _with_whole_words(
        self, parts: sparse.csr_matrix, table: Table, options: ReadOptions
    ) -> tuple[sparse.csr_matrix, list[str]]:
        """Move what character n-grams contribute into further columns, one for each word that holds them.

        Returns the wider matrix, and the reason's text for each further column.
        """
        layout, reasons = self._layout, list[str]()
        for index, field in enumerate(layout.fields):
            if isinstance(field, Text) and field.terms == CHARACTERS:
                texts = as_text(table.column(matching_columns(table, options, layout)[index]))
                parts, words = moved_to_words(parts, int(layout.starts[index]), field, texts)
                reasons += [f"{field.name} has '{word}'" for word in words]
        return parts, reasons

    def _reason_texts(
        self, table: Table, x: sparse.csr_matrix, options: ReadOptions, rows: Indices, columns: Indices
    ) -> np.ndarray:
        layout, texts = self._layout, np.empty(len(rows), object)
        values = np.ravel(x[rows, columns]) if len(rows) else np.empty(0)
        if not layout.fields:
            texts[:] = [f"{layout.feature_name(c)} = {value:g}" for c, value in zip(columns, values, strict=True)]
            return texts
        names, field_of = matching_columns(table, options, layout), np.searchsorted(layout.starts, columns, "right") - 1
        for index in np.unique(field_of):
            at, column = np.flatnonzero(field_of == index), Column(table, names[index], options)
            positions = columns[at] - layout.starts[index]
            texts[at] = layout.fields[index].reasons(column, rows[at], positions, values[at], self._words)
        return texts

    def drivers(self, x: sparse.csr_matrix) -> tuple[Driver, ...]:
        """The file's columns by their mean absolute contribution over these rows."""
        parts = self._by_column(x).parts
        merged, present = self._by_reason(parts), sparse.csr_matrix(x != 0, dtype=float)
        # What the rows that have a category or word get from it, in all.
        effects = np.ravel(present.multiply(merged[:, self._reason_of_column]).sum(axis=0))
        sizes = np.ravel(abs(merged).mean(axis=0))
        by_column, values = merged.tocsc(), x.tocsc()
        for field, span in self._layout.spans():
            if field.vocabulary:
                sizes[span.start] = np.abs(by_column[:, span].sum(axis=1)).mean()
            elif field.cycles:
                effects[span] = np.ravel(abs(parts[:, span]).sum(axis=0))
        ranked = self._ranked(sizes)
        drivers = []
        for field, span in ranked:
            if field.is_one_number:
                effect = self._of_number(field, values[:, span].toarray().ravel(), by_column[:, span].toarray().ravel())
            else:
                effect = self._effect(field, effects[span]) + self._against(field, span, effects)
            drivers.append(Driver(field.name, float(sizes[span.start]), effect))
        return tuple(drivers)

    def _of_number(self, field: Field, values: Floats, contributions: Floats) -> str:
        """A gap is named where it moves the score by more than a known value does on average."""
        effect, is_gap = self._effect(field, np.array([_trend(values, contributions)])), np.isnan(values)
        if not is_gap.any() or is_gap.all():
            return effect
        known = contributions[~is_gap]
        of_gap = contributions[is_gap].mean() - np.median(known)
        if abs(of_gap) <= np.abs(known - np.median(known)).mean():
            return effect
        gap_effect = f"a gap {'raises' if of_gap > 0 else 'lowers'} the score"
        return f"{gap_effect}; otherwise {effect}" if np.ptp(known) else gap_effect

    def _against(self, field: Field, span: slice, effects: Floats) -> str:
        """Words that name the typical row's category. It contributes nothing, so it would otherwise go unnamed."""
        typical = self._typical[0, span].indices if field.categories and effects[span].any() else []
        return "".join(
            f"; against {field.level_name(level, self._words)}" for level in typical if abs(effects[span][level]) < 1e-9
        )

    def drivers_by_weight(self, preprocessor: Preprocessor, machine: LinearModel) -> tuple[Driver, ...]:
        """The file's columns by their largest weight, which needs no rows."""
        weights = np.zeros(self._layout.matrix_width)
        weights[preprocessor.columns] = machine.weights
        sizes = np.abs(weights)
        for _, span in self._layout.spans():
            sizes[span.start] = sizes[span].max()
        return tuple(
            Driver(
                field.name,
                float(sizes[span.start]),
                self._effect(field, np.sign(weights[span]) if field.is_one_number else weights[span]),
            )
            for field, span in self._ranked(sizes)
        )

    def _ranked(self, sizes: Floats) -> list[tuple[Field, slice]]:
        largest = np.argsort(-sizes, kind="stable")[:MOST_DRIVERS]
        spans = named_spans(self._layout, largest[sizes[largest] != 0])
        return sorted(spans, key=lambda pair: -sizes[pair[1].start])[:MOST_DRIVERS]

    def _effect(self, field: Field, effects: Floats) -> str:
        return field.effect(effects, self._words) if effects.any() else "no effect"


def _trend(values: Floats, contributions: Floats) -> float:
    """Spearman's correlation. Where contributions show none, it is just above 0, since 0 stands for no effect."""
    from scipy.stats import spearmanr

    known = ~np.isnan(values)
    if known.sum() < 2 or np.ptp(values[known]) == 0 or np.ptp(contributions[known]) == 0:
        return float(contributions.any()) * 1e-9
    return float(spearmanr(values[known], contributions[known]).statistic) or 1e-9
