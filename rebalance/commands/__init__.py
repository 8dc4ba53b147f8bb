"""One function for each command, which returns a `Report`. `cli/` and `api/` only call these."""
