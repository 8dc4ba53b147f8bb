"""The terms that pages explain."""

from rebalance.report.blocks import Term

AROC = Term("AROC", "The chance that a positive outscores a negative. Guessing gives 0.5.")
AVERAGE_PRECISION = Term(
    "Average precision", "The mean precision at each positive's rank. Guessing gives the share of positives."
)
BRIER = Term("Brier score", "The mean squared error of the probabilities.")
NET_BENEFIT = Term(
    "Net benefit",
    "If you act on every row from a risk t upwards: the positives found, less the false alarms times t / (1 - t). "
    "A model is of use where it beats both acting on every row and acting on none. A decision curve shows each t.",
)
OF_ADVICE = (
    Term(
        "Re-balancing",
        "Making the rare class count for more in training: by weight (`cost`), or by keeping fewer negatives. "
        "`mixture 1` keeps one per positive, and `mixture 0` none.",
    ),
    Term(
        "SVM (`hsvm2`, `bsvc`)",
        "A linear one adds up weighted columns. With a kernel, it scores a row by its likeness to training rows, and "
        "can follow curves. A larger `C` or `gamma` follows the training rows more closely.",
    ),
    Term("Forest, boosting", "Many decision trees, which find thresholds and interactions by themselves."),
    Term("Blend", "The mean of the best few models' probabilities."),
    AROC,
    AVERAGE_PRECISION,
    Term(
        "BCR", "The balanced classification rate: the mean of the shares of positives and of negatives decided rightly."
    ),
    BRIER,
    NET_BENEFIT,
)
OF_EVALUATION = (
    AROC,
    AVERAGE_PRECISION,
    Term("Precision", "The share of flagged rows that are positive."),
    Term("Recall", "The share of positives that are flagged."),
    Term("Specificity", "The share of negatives that are not flagged."),
    Term("Negative predictive value", "The share of unflagged rows that are negative."),
    BRIER,
    Term(
        "Calibration",
        "For rows with about the same probability, how many were positive. With a slope under 1, the probabilities "
        "are too extreme. With an intercept under 0, they are too high.",
    ),
    NET_BENEFIT,
)
