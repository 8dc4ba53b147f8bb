"""The defaults for a user's table. A study's manifest records them, so that the study keeps its meaning."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TableDefaults:
    scale: Literal["standard", "none"] = "standard"
    gaps: Literal["mark", "fill"] = "mark"
    copies: Literal["together", "apart"] = "together"
    takes_all_text: bool = False  # as in `ReadOptions`
