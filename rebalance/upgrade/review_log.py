"""From a review's log of an earlier release to today's form. Each row's `start` cell holds its format."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rebalance.core.errors import RebalanceError

LOG_FORMAT = 2  # format 1 did not state its number


def require_known_format(start: Mapping[str, Any], path: Path) -> None:
    if isinstance(found := start.get("log_format"), int) and found > LOG_FORMAT:
        raise RebalanceError(f"{path} is from a newer rebalance. Upgrade to open it.")


def upgraded_start(start: Mapping[str, Any], files: Sequence[tuple[int, str]]) -> dict[str, Any]:
    """The `start` of a row that is known to match. `files` holds each file's number of records and its fingerprint.

    Format 1 knew the one file that a record was chosen from only by its number of records. If the first file has
    another number today, nothing says which of its records could have been chosen.
    """
    if "log_format" in start:
        return dict(start)
    size, fingerprint = files[0]
    return {**start, "log_format": LOG_FORMAT, "files": [fingerprint] if start.get("records", size) == size else []}
