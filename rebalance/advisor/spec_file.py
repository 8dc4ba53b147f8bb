"""The spec that `advise` leaves. Its first line holds a hash of the rest, which shows whether a user has edited it."""

from dataclasses import replace
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.files import write_text
from rebalance.core.seeds import digest
from rebalance.study.runner import RunOptions

STAMP = "# Written by `rebalance advise`. Edit it freely, then use `rebalance run` and `rebalance report`. "


def is_unedited(path: Path) -> bool:
    stamp, _, body = path.read_text("utf-8", errors="replace").partition("\n") if path.is_file() else ("", "", "")
    return stamp == STAMP + digest(body)[:8]


def write_spec(path: Path, body: str) -> None:
    write_text(path, f"{STAMP}{digest(body)[:8]}\n{body}")


def run_options(path: Path, body: str, options: RunOptions) -> RunOptions:
    """Options under which the run writes this spec as it starts."""
    if path.exists() and not options.overwrite and not is_unedited(path):
        raise RebalanceError(
            f"{path} has been edited. Run it with `rebalance run {path} --out {path.parent.parent}`, "
            "or replace it with `overwrite`."
        )

    def start() -> None:
        write_spec(path, body)
        options.on_start()

    # Advice from before the race had other splits, and the same command must still work on its folder.
    predates_race = path.exists() and "\nrace:" not in path.read_text("utf-8", errors="replace")
    return replace(options, on_start=start, any_splits=predates_race)
