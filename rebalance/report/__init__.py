"""Statistical comparison of a study's settings, as CSV tables and one HTML page."""
