"""Holding the numeric libraries to one thread."""

from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController, threadpool_limits

from rebalance.solvers import libsvm


def single_threaded() -> threadpool_limits:
    """One BLAS and OpenMP thread: workers then don't compete, and sums keep one order at any --jobs."""
    libsvm.load()  # its OpenMP runtime can be limited only once it is loaded
    return threadpool_limits(1)


def one_libsvm_thread() -> Any:
    """A context in which libsvm uses one thread. On a busy machine, several would mostly wait for one another."""
    return _controller().limit(limits=1, user_api="openmp")


@cache
def _controller() -> ThreadpoolController:
    """Finding the libraries takes longer than a small fit, so it is done once."""
    libsvm.load()
    return ThreadpoolController()
