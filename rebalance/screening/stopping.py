"""When to stop reading."""

from rebalance.core.arrays import Mask

ASSUMPTION = "The test assumes that the order is no worse than a random one, and that every label is right."


def recall_at_least(hits: Mask, found: int, unread: int, confidence: float) -> float:
    """A lower bound on found / (found + the positives among the unread records).

    `hits` says, for each record that the loop offered and in that order, whether it is or may be a positive. `found`
    counts the sure positives among them.
    """
    return 1.0 if unread == 0 else found / (found + unread)
