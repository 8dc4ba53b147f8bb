"""Keeping single people out of a model file, which its owner may send to others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Mask, Matrix, row_hashes
from rebalance.data.columns.categories import POOLED_LEVEL
from rebalance.data.layout import Layout
from rebalance.learners.ensemble import EnsembleModel
from rebalance.learners.models import KernelModel, MeanModel, ScoringModel
from rebalance.model.trained_model import Classifier
from rebalance.model.training.held_out import FinalFit
from rebalance.validation.blending import BlendModel


def without_rare_values(model: Classifier, finals: Sequence[FinalFit]) -> tuple[Classifier, Mask]:
    """The model without its pooled categories and its rare words; and the matrix columns that it keeps.

    No score changes. Training has left those values out or pooled them, and a later file's value that the model does
    not know gets the same treatment.
    """
    dataset, width = finals[0].fold.dataset, model.layout.matrix_width
    if not dataset.is_users_table:
        return model, np.ones(width, bool)
    is_named, is_shared = np.zeros(width, bool), np.zeros(width, bool)
    for fold in (final.fold for final in finals):
        assert fold.features is not None
        is_common = fold.features.common_columns(dataset, fold.train, dataset.x[fold.train])
        is_named |= is_common | ~(dataset.is_category | dataset.is_term)
        is_shared[fold.preprocessor.encoder.pools[:, 2]] = True

    fields, is_kept = [], is_named | is_shared
    for field, start in zip(model.layout.fields, model.layout.starts.tolist(), strict=False):
        span = slice(start, start + field.width)
        fields.append(field.without_rare(is_named[span], is_kept[span]))
    model = replace(model, layout=replace(model.layout, fields=tuple(fields)))
    if isinstance(model.machine, BlendModel):
        members = (
            replace(member, preprocessor=member.preprocessor.without(~is_kept)) for member in model.machine.members
        )
        return replace(model, machine=BlendModel(tuple(members))), is_kept
    assert model.preprocessor is not None
    return replace(model, preprocessor=model.preprocessor.without(~is_kept)), is_kept


def in_kept_columns(x: sparse.csr_matrix, is_kept: Mask, layout: Layout) -> sparse.csr_matrix:
    """Training rows as the model with that layout reads them. A pooled category sets no column there."""
    x = x[:, is_kept]
    pools = [
        span.start + at for f, span in layout.spans() for at, level in enumerate(f.categories) if level == POOLED_LEVEL
    ]
    x.data[np.isin(x.indices, pools)] = 0
    x.eliminate_zeros()
    return x


def stored_rows(finals: Sequence[FinalFit]) -> int:
    """The number of training rows that the machines keep, as an exact kernel keeps its support vectors."""
    stored: set[int] = set()
    for final in finals:
        training, supports = final.fold.training, _supports(final.fit.model)
        has_means = final.method.learner.values.get("landmarks") and training.people.fewest > 1
        if supports and not has_means:
            is_stored = np.isin(row_hashes(training.x), np.concatenate(list(map(row_hashes, supports))))
            stored.update(final.fold.train[is_stored].tolist())
    return len(stored)


def _supports(machine: ScoringModel) -> list[Matrix]:
    if isinstance(machine, EnsembleModel):
        return [*_supports(machine.two_class), *_supports(machine.one_class)]
    if isinstance(machine, MeanModel):
        return [support for member in machine.members for support in _supports(member)]
    return [machine.support] if isinstance(machine, KernelModel) and len(machine.coefficients) else []
