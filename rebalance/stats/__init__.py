"""Intervals, resampling and tests, on plain arrays. Each is defined here once."""
