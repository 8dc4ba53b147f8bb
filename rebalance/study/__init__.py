"""Expanding a spec into fits, and running them."""
