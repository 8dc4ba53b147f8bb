"""The spec that `advise` leaves. Its first line holds a hash of the rest, which shows whether a user has edited it."""

from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.files import write_text
from rebalance.core.seeds import digest

STAMP = "# Written by `rebalance advise`. Edit it freely, then use `rebalance run` and `rebalance report`. "


def is_unedited(path: Path) -> bool:
    stamp, _, body = path.read_text("utf-8", errors="replace").partition("\n") if path.is_file() else ("", "", "")
    return stamp == STAMP + digest(body)[:8]


def require_unedited(path: Path) -> None:
    if path.exists() and not is_unedited(path):
        raise RebalanceError(
            f"{path} has been edited. Run it with `rebalance run {path} --out {path.parent.parent}`, "
            "or replace it with --overwrite."
        )


def write_spec(path: Path, body: str) -> None:
    write_text(path, f"{STAMP}{digest(body)[:8]}\n{body}")
