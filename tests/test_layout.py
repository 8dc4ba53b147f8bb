from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_no_modules_import_each_other_in_a_circle():
    """grimp reads the source, so it also sees imports inside functions and under TYPE_CHECKING."""
    graph = grimp.build_graph("rebalance", exclude_type_checking_imports=False, cache_dir=None)
    try:
        TopologicalSorter({name: graph.find_modules_directly_imported_by(name) for name in graph.modules}).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
