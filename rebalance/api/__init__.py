"""The functions and classes that `rebalance` offers to Python, apart from the estimators."""
