"""Looking for data that would mislead: leaks, repeats, outliers and doubtful readings."""
