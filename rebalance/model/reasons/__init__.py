"""Why a model gives the scores that it does: for one row, and in general."""
