"""Splits, the inner cross-validation and the tuner."""
