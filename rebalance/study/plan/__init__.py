"""From a spec to its settings, checked against the data before any fit."""
