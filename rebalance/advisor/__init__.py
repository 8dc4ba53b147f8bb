"""From a data file with no spec to a study, and from its results to a verdict."""
