"""Learning behind the reviewer's back, so that the next record never waits for a fit."""

import threading
from typing import Self

from rebalance.core.arrays import Indices
from rebalance.screening.ranker import Order, Ranker


class BackgroundLearner:
    """Holds the newest order. Labels that arrive during a fit are learnt together by the next one."""

    def __init__(self, ranker: Ranker, states: Indices) -> None:
        self._ranker, self._order = ranker, ranker.order(states)
        self._changed, self._is_closed = threading.Condition(), False
        self._pending: Indices | None = None
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()  # Python's shutdown would free the arrays of a fit that is still in C

    @property
    def order(self) -> Order:
        if self._error:
            raise self._error
        return self._order

    def learn(self, states: Indices) -> None:
        with self._changed:
            self._pending = states
            self._changed.notify()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or self._pending is not None)
                states, self._pending = self._pending, None
            if self._is_closed or states is None:
                return
            try:
                self._order = self._ranker.order(states)
            except Exception as error:  # the main thread raises it
                self._error = error
