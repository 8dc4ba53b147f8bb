"""Built-in data sets and users' files, as `Dataset` objects."""
