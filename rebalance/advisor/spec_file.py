"""The spec that `advise` leaves in its folder."""

from dataclasses import replace
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.study.run.runner import RunOptions
from rebalance.upgrade.receipts import adopt_files, is_result_folder

HEADING = "# Written by `rebalance advise`. Edit it freely, then use `rebalance run` and `rebalance report`.\n"


def is_unedited(path: Path) -> bool:
    """Whether it is a spec just as `advise` wrote it."""
    return Output(path, "spec").is_unchanged and path.read_text("utf-8").startswith(HEADING.strip())


def run_options(path: Path, body: str, options: RunOptions) -> RunOptions:
    """Options under which the run writes this spec as it starts."""
    text, spec = HEADING + body, Output(path, "spec", options.overwrite)
    if path.exists() and not options.overwrite and is_result_folder(path.parent):
        adopt_files(path.parent)
        if not spec.is_unchanged and path.read_bytes() != text.encode():
            raise RebalanceError(
                f"{path} has been edited. Run it with `rebalance run {path} --out {path.parent.parent}`, "
                "or replace it with `overwrite`."
            )

    def start() -> None:
        spec.write(text)
        options.on_start()

    # Advice from before the race had other splits, and the same command must still work on its folder.
    predates_race = path.exists() and "\nrace:" not in path.read_text("utf-8", errors="replace")
    return replace(options, on_start=start, any_splits=predates_race)
