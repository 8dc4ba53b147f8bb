"""The steps that bring an old result folder's manifest up to date, in memory.

Each step states the facts of its own version, since today's tables of machines and measures may have moved on.
"""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

Content = dict[str, Any]

_MACHINES_IN_1: Content = {
    **{name: {"family": name, "weighted_column": "C", "certified": True} for name in ("hsvm1", "hsvm2")},
    **{
        name: {"family": "bsvc", "weighted_column": "C"}
        for name in ("bsvc", "hkme-avg", "hkme-det", "hkme-ldc", "hkme-qdc")
    },
    "nusvc": {"family": "bsvc", "negatives_only": True},
}


def _from_1(content: Content) -> Content:
    """Version 1 knew its machines, modes and measures by name, and stored nothing about them."""
    spec = content["spec"]
    nested = "nested" in spec
    measures = [
        {"name": "aroc", "title": "AROC", "chance": 0.5},
        {"name": "ap", "title": "average precision"},
        {"name": "bcr", "title": "BCR", "chance": 0.5, "needs_threshold": True, "tuned": nested},
    ]
    if nested:
        measures.append({"name": "f1", "title": "F1", "needs_threshold": True, "own": False, "tuned": True})
    machine_columns = ("machine", "kernel", "degree", "gamma", "nu", "C")
    traits = {
        "machine_columns": [column for column in machine_columns if column in content["setting_columns"]],
        "balancing_columns": ["mode", "ratio"],
        "machines": _MACHINES_IN_1,
        "plain_balancings": [{"mode": "none"}, *_plain_ratios_in_1(spec)],
        "modes_that_divide_weights": ["weight"],
    }
    changes = [_CHOICE_IN_1] if nested else []
    return content | {"format": "rebalance-results", "measures": measures, "traits": traits, "changes": changes}


def _plain_ratios_in_1(spec: Content) -> Iterator[Content]:
    """The spec's own spellings of mixture `all` and proportion 1:1."""
    sections = [section for block in (spec, *spec.get("grids", [])) for section in block.get("balancing", [])]
    for section in sections:
        for mode, ratio in ((mode, ratio) for mode in section["mode"] for ratio in section.get("ratios", [])):
            numbers = [math.inf if part.lower() == "all" else float(part) for part in ratio.split(":")]
            if (mode, numbers) in (("mixture", [math.inf]), ("proportion", [1, 1])):
                yield {"mode": mode, "ratio": ratio}


def _from_2(content: Content) -> Content:
    """Version 2 kept no checksum of a data file, and took a standard error only in a race."""
    spec, changes = content["spec"], content.get("changes", [])
    if "nested" in spec and any(split["repeats"] == 1 for entry in content["datasets"] for split in entry["splits"]):
        changes = [*changes, _INTERVAL_IN_2]
    return content | {"changes": changes}


def _from_3(content: Content) -> Content:
    """Up to version 3, warnings quoted cells and paths, and ahr-sim was another simulation."""
    warnings = content["warnings"]
    for pattern, replacement in _QUOTING_IN_3:
        warnings = [re.sub(pattern, replacement, warning, flags=re.DOTALL) for warning in warnings]
    has_stand_in = any(entry["dataset"] == "ahr-sim" for entry in content["datasets"])
    return content | {"warnings": warnings, "changes": content.get("changes", []) + [_STAND_IN_IN_3] * has_stand_in}


_QUOTING_IN_3 = (
    (r"^.*[/\\](?=[^/\\]*(, \w+ \d+ is taken as the header| has labels that ))", ""),
    (r"(?<= is taken as the header, though )'.*'(?= recurs below)", "its last cell"),
    (r"(?<=: read )'.*(?=\. If a column's spellings)", "some spellings as others"),
    (r"(?<=all but decides the label): .*(?=\. If that is known)", ""),
    (r"(?<= above the table): .*(?=\. `skip_rows`)", ""),
    (r"these (categories are nearly the same, and are kept apart): .*(?=\. Mend)", r"some \1"),
    (r"these (labels are the same number, and are merged): .*(?=\. To keep)", r"some \1"),
    (r"these labels are all (negative|positive): .*", r"several other labels are all \1."),
    (r"(has labels that .*? lacks): .*(?=\. They count as)", r"\1"),
    (r"(with too few rows for this design): .*", r"\1."),
    (r"(?<=[:,] )[-+.\de]+ (?=in '.*' at (line|row) \d+.* One such value)", ""),
)
_STAND_IN_IN_3 = (
    "These results are of an earlier ahr-sim, which had ten informative columns and did not show the paper's effect. "
    "Today's has annotation bias as its only signal. Run the study again to see it."
)
_CHOICE_IN_1 = (
    "The release that wrote this folder recommended re-balancing only where it was shown to help. Today the best inner "
    "score decides, so the setting to use and its estimate can differ from those that it printed."
)
_INTERVAL_IN_2 = (
    "The release that wrote this folder gave one split no interval, or one that ignored groups and depended on the "
    "order of the rows. Running the study again corrects that."
)

# Each step takes a manifest from that version to the next.
MIGRATIONS: dict[int, Callable[[Content], Content]] = {1: _from_1, 2: _from_2, 3: _from_3}
