"""The names of the files in a study's folder."""

RUNS, SUMMARY, CURVES = "runs.csv", "summary.csv", "figure-curves.csv"
REPORT, COMPARISONS, RANKS, RANK_TESTS = "report.html", "comparisons.csv", "ranks.csv", "ranks-pairwise.csv"
SCORES_FILE, CRITICAL_DIFFERENCE = "scores.parquet", "critical-difference"
MAPS, ROC_FIGURE, LIFT_FIGURE = "figure-maps.csv", "roc-curves", "lift-and-calibration"
RATIOS_FIGURE, PROBABILITIES_FIGURE = "score-by-ratio", "probability-curves"


def figure_table(diagnostic: str) -> str:
    return f"figure-{diagnostic}.csv"


def table_file(name: str | None, suffix: str) -> str:
    """The file of one of the spec's tables. Its first word keeps a user's name from meeting one of ours."""
    return f"table-{name}.{suffix}" if name else f"table.{suffix}"


def for_measure(name: str, column: str) -> str:
    """One of the names above, for a measure other than the main one: ranks.csv becomes ranks-f1.csv."""
    stem, dot, extension = name.partition(".")
    return f"{stem}-{file_stem(column)}{dot}{extension}"


def file_stem(column: str) -> str:
    """A measure's column as part of a file's name."""
    return column.replace("@", "-top").replace("%", "pc")
