"""What a user asks of `advise`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rebalance.core.plugins import Plugins

SPLITS = ("auto", "random")


@dataclass(frozen=True)
class Request:
    file: Path
    reading: Mapping[str, Any]  # the spec's `dataset` keys
    metric: str
    effort: str = "normal"
    svm_only: bool = False
    time: str | None = None
    test: Path | None = None
    repeats: int | None = None
    seed: int = 0
    plugins: Plugins = ()
    simplest: bool = False
    split: str = "auto"
