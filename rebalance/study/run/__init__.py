"""Running a plan's fits, here or on a cluster, and writing its folder."""
