"""A study's folder: the store of fits, the tables and the manifest."""
