"""Looking for data that would mislead: leaks, repeats and outliers."""
