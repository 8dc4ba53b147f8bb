"""The spec that `advise` leaves in its folder."""

from dataclasses import replace
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.results.folder import StudyFolder
from rebalance.study.run.runner import RunOptions

HEADING = "# Written by `rebalance advise`. Edit it freely, then use `rebalance run` and `rebalance report`.\n"


def is_unedited(path: Path) -> bool:
    """Whether it is a spec just as `advise` wrote it."""
    return Output(path, "spec").is_unchanged and path.read_text("utf-8").startswith(HEADING.strip())


def run_options(path: Path, body: str, options: RunOptions) -> RunOptions:
    """Options under which the run writes this spec as it starts."""
    text, spec = HEADING + body, Output(path, "spec", options.overwrite)
    study = StudyFolder(path.parent)
    if path.exists() and not options.overwrite and study.is_result_folder:
        study.claim()
        if not spec.is_unchanged and path.read_bytes() != text.encode():
            raise RebalanceError(
                f"{path} has been edited. Run it with `rebalance run {path} --out {path.parent.parent}`, "
                "or replace it with `overwrite`."
            )

    def start() -> None:
        spec.write(text)
        options.on_start()

    return replace(options, on_start=start)
