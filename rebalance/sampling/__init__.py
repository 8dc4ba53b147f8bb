"""Balancing modes."""
