"""Training one setting on all the data, saving it, and scoring new files."""
