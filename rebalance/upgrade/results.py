"""From an old result folder's manifest and scores to today's form, in memory.

Each step states the facts of its own version, since today's tables of machines and measures may have moved on.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rebalance.core.errors import RebalanceError

Content = dict[str, Any]
FORMAT_VERSION = 6


def upgraded_manifest(content: Content, path: Path) -> Content:
    """What was read from `path`, in today's form. `changes` gains a sentence on each rule that has changed since."""
    version = content["format_version"]
    if version > FORMAT_VERSION:
        raise RebalanceError(f"{path} has format version {version}, from a newer rebalance. Upgrade to read it.")
    content = content | {"changes": []}
    for step in range(version, FORMAT_VERSION):
        content = _STEPS[step](content)
    return content | {"format_version": FORMAT_VERSION, "spec": _respelt(content["spec"])}


def comparable_manifest(content: Content, path: Path, new: Content, files: Mapping[str, Sequence[Path]]) -> Content:
    """As `upgraded_manifest`, but for comparison with the manifest of a new run, whose data `files` go by name.

    Up to version 2, a manifest lacked facts that the comparison needs. They are taken from the new run, where the
    evidence says that it repeats the old one.
    """
    old = upgraded_manifest(content, path)
    if content["format_version"] == 5 and old["spec"].get("splits") == new["spec"].get("splits"):
        # Version 5 knew only exact copies. Under the same splits, finding more is a corrected reading.
        copies = {(today["dataset"], today["task"]): today["copies"] for today in new["datasets"]}
        for entry in old["datasets"]:
            entry["copies"] = copies.get((entry["dataset"], entry["task"]), entry["copies"])
    if content["format_version"] > 2:
        return old
    # `advise` had other splits before it had a race, and the same command must still work on its folder.
    advice_gained_race = old["name"].endswith("advice") and "race" in new["spec"] and "race" not in old["spec"]
    for entry in old["datasets"]:
        for today in new["datasets"]:
            if advice_gained_race:
                entry["splits"] += today["splits"]
            if today["file_sha256"] and _is_same_file(entry, today, files[today["dataset"]], path.stat().st_mtime):
                entry |= {key: today[key] for key in ("file_sha256", "reading_keys")} | {"caveat": _NO_CHECKSUM_IN_2}
    return old


def _is_same_file(old: Content, new: Content, files: Sequence[Path], written: float) -> bool:
    """A judgement without a checksum. The file must have as many rows and positives as before.

    Then either nobody has written to it or moved it since the manifest was written, or it now gives another number
    of columns. A corrected reading often does that, and an edited value seldom does.
    """
    if any(old[key] != new[key] for key in ("dataset", "task", "rows", "positives")):
        return False
    is_untouched = all(f.exists() and max(f.stat().st_mtime, f.stat().st_ctime) <= written for f in files)
    return is_untouched or old["columns"] != new["columns"]


def upgraded_scores(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The columns of scores.parquet, with NaN in those that the file's release did not write yet."""
    unknown = np.full(len(columns["split"]), np.nan)
    return dict.fromkeys(("own_probability", "block", "row_length", "period"), unknown) | columns


def _respelt(spec: Content) -> Content:
    """The spec without the second spellings that earlier releases accepted, in every version of the format."""
    modes = {mode for block in (spec, *spec.get("grids", [])) for mode in _modes(block.get("balancing", []))}

    def respelt(block: Content) -> Content:
        block = dict(block)
        if "dataset" in block:
            block["dataset"] = [_renamed(s, "task", "positive") if "path" in s else s for s in block["dataset"]]
        if tune := dict(block.get("tune", {})):
            listed = tune.pop("params", {})
            clashing = {key: values for key, values in listed.items() if key in ("metric", "folds")}
            tune |= {key: values for key, values in listed.items() if key not in clashing}
            tune = _renamed(tune, "ratio", "ratios") if modes & {"proportion", "mixture", "weight"} else tune
            block["tune"] = tune | ({"params": clashing} if clashing else {})
        return block

    return respelt(spec) | ({"grids": list(map(respelt, spec["grids"]))} if "grids" in spec else {})


def _modes(balancings: Sequence[Content]) -> Iterator[str]:
    for section in balancings:
        yield from (*section.get("mode", []), *_modes(section.get("steps", [])))


def _renamed(section: Content, old: str, new: str) -> Content:
    return {new if key == old else key: value for key, value in section.items()}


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
    spec, changes = content["spec"], content["changes"]
    if "nested" in spec and any(split["repeats"] == 1 for entry in content["datasets"] for split in entry["splits"]):
        changes = [*changes, _INTERVAL_IN_2]
    datasets = [
        {"file_sha256": "", "reading_keys": ""}
        | entry
        | {"splits": [{"design": "holdout", "folds": None} | split for split in entry["splits"]]}
        for entry in content["datasets"]
    ]
    return content | {"datasets": datasets, "changes": changes}


def _from_3(content: Content) -> Content:
    """Up to version 3, warnings quoted cells and paths, and ahr-sim was another simulation."""
    warnings = content["warnings"]
    for pattern, replacement in _QUOTING_IN_3:
        warnings = [re.sub(pattern, replacement, warning, flags=re.DOTALL) for warning in warnings]
    has_stand_in = any(entry["dataset"] == "ahr-sim" for entry in content["datasets"])
    return content | {"warnings": warnings, "changes": content["changes"] + [_STAND_IN_IN_3] * has_stand_in}


def _from_4(content: Content) -> Content:
    """Up to version 4, a user's table was prepared and split as the built-in sets are."""
    blocks = (content["spec"], *content["spec"].get("grids", []))
    has_file = any("path" in section for block in blocks for section in block.get("dataset", []))
    defaults = {"scale": "none", "gaps": "fill", "copies": "apart", "takes_all_text": True}
    return content | {"table_defaults": defaults if has_file else {}}


def _from_5(content: Content) -> Content:
    """Up to version 5, a study did not measure which columns a model leans on."""
    return content | {"datasets": [entry | {"drivers": None} for entry in content["datasets"]]}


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
_NO_CHECKSUM_IN_2 = "That release kept no checksum of the file, so an edit of the file could also be the cause."

# Each step takes a manifest from that version to the next.
_STEPS: dict[int, Callable[[Content], Content]] = {1: _from_1, 2: _from_2, 3: _from_3, 4: _from_4, 5: _from_5}
