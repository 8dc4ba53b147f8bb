"""Keeping the finished steps of a race, so that an interrupted one loses only the fits under way.

A race hands back its records only when it ends, since each depends on its rivals. Until then the worker keeps each
inner fold's scores, and each lane's tested winner, in a small store of its own inside the study's folder.
"""

import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from rebalance.core.scored_labels import RECALLS, Scored
from rebalance.core.waiting import TICK_SECONDS
from rebalance.results.record import FitRecord
from rebalance.results.store import FitStore
from rebalance.validation.fold import Fold
from rebalance.validation.out_of_fold import CrossValidation

JOURNALS = ".races"  # a folder in the study's, which the run removes when it ends
NO_CURVES = np.zeros((2, len(RECALLS)))


class RaceJournal(ExitStack):
    """Without a folder it saves nothing. That is so on a cluster, whose workers share no files with the run."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        self._folder = folder
        self._store: FitStore | None = None
        self._earlier: set[str] = set()
        self._unsaved: list[FitRecord] = []
        self._saved_at = time.monotonic()

    def __enter__(self) -> Self:
        if self._folder and self._folder.exists():
            self._earlier = self._opened(self._folder).finished_ids()
        return self

    def _opened(self, folder: Path) -> FitStore:
        if self._store is None:
            self._store = self.enter_context(FitStore(folder))
        return self._store

    def recall(self, key: str) -> FitRecord | None:
        if self._store is None or key not in self._earlier:
            return None
        (record,) = self._store.get([key])
        return replace(record, answer=self._store.answer(key), inner=self._store.inner_scores(key))

    def keep(self, record: FitRecord) -> None:
        """Save a record, which must have curves and an answer. Quick fits are saved in batches of about a second."""
        if self._folder is None:
            return
        self._unsaved.append(record)
        if time.monotonic() - self._saved_at >= TICK_SECONDS:
            self._opened(self._folder).add(self._unsaved)
            self._unsaved, self._saved_at = [], time.monotonic()

    def run_fold(self, fit_id: str, validation: CrossValidation, inner: Fold) -> None:
        """Give the candidate its scores on one more inner fold, by training it unless they were kept."""
        key = f"{fit_id} fold {len(validation.parts)}"
        if (known := self.recall(key)) and known.answer:
            validation.add_known(inner, known.answer.scores)
            validation.uncertified |= known.values["status"] == "uncertified"
            return
        validation.add(inner)
        if not validation.error:
            scores, status = validation.parts[-1].scores, "uncertified" if validation.uncertified else "ok"
            self.keep(FitRecord(key, {"status": status}, NO_CURVES, answer=Scored(scores, scores > 0, None)))
