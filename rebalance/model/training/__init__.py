"""Training one setting on all the data, and setting its threshold."""
