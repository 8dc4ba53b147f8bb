"""What a study shows: statistics, selection and verdicts, from a result folder alone."""
