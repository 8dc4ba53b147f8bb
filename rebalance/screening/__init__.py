"""Ordering a pool of unlabelled rows from a few known positives."""
