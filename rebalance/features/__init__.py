"""Imputing, scaling and selecting columns, all learnt from training rows."""
