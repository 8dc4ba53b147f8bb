"""From the header of any model file to today's form, on plain data.

A header is a tree of parts, each `{"part": name, "fields": {...}}`. The steps rename and move what a version stored
differently. Then whatever the model never learnt is filled in with a value that says nothing, such as a profile of no
rows, so that every loaded model has a whole record.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

Fields = dict[str, Any]
Step = Callable[[str, Fields], Fields]  # from a part's name and fields to that part in the next version

NO_RECORD = (
    "This model is from an earlier release. It scores as before, but has no record of its training rows, so it cannot "
    "check for drift in numbers or scores, recognise those rows, or tell whether its fit was certified. "
    "Run `rebalance fit` again to add that."
)
NO_DISTRIBUTIONS = (
    "This model is from an earlier release. It knows each column's range, but cannot check for a shift within that "
    "range or in the share flagged, or recognise its training rows. Run `rebalance fit` again to add that."
)

# Version 1 stored the names that the classes and their attributes had then.
_PARTS_IN_1 = {
    "TrainedModel": "model",
    "ReadOptions": "reading",
    "Layout": "layout",
    "Field": "column",
    "Preprocessor": "preparation",
    "LinearModel": "linear",
    "KernelModel": "kernel-expansion",
    "Kernel": "kernel",
    "EnsembleModel": "ensemble",
    "Sigmoid": "sigmoid",
    "Quadratic": "quadratic",
}
_FIELDS_IN_1 = {"options": "reading", "preprocessor": "preparation", "fields": "columns"}
_DROPPED_AFTER_1 = ("expected", "keep_empty_rows")  # they held their defaults in every file
# Version 2 kept the threshold's target only as a sentence.
_TARGET_IN_2 = re.compile(r"a (budget|recall|precision) of (?:at least )?([-\d.e]+)%(?: of rows)?")


def upgraded(model: Fields, version: int, arrays: Mapping[str, np.ndarray]) -> Fields:
    """A header's `model` in today's form. The arrays that this adds stand in the tree itself, and not by name."""
    for since, step in STEPS.items():
        if version <= since:
            model = _each_part(model, step)
    # A file of any version can be incomplete, since earlier releases saved an old model again as it was.
    _complete(model["fields"], arrays)
    return model


def _part(name: str, /, **fields: Any) -> Fields:
    return {"part": name, "fields": fields}


def _each_part(value: Any, step: Step) -> Any:
    if isinstance(value, list):
        return [_each_part(item, step) for item in value]
    if not isinstance(value, dict) or "part" not in value:
        return value
    return step(value["part"], {name: _each_part(field, step) for name, field in value["fields"].items()})


def _from_1(part: str, fields: Fields) -> Fields:
    kept = {_FIELDS_IN_1.get(name, name): field for name, field in fields.items() if name not in _DROPPED_AFTER_1}
    return _part(_PARTS_IN_1[part], **kept)


def _from_2(part: str, fields: Fields) -> Fields:
    """Version 2 pooled rare categories and left unseen ones out. An encoder without `pools` does just that."""
    if "pooled_into" in fields:
        fields["encoder"] = _part("encoding", pooled_into=fields.pop("pooled_into"))
    if part == "record":
        fields |= {"target": None, "members": []}
        if target := _TARGET_IN_2.fullmatch(fields["goal"]):
            name = {"budget": "flagged"}.get(target[1], target[1])
            fields["target"] = _part("target", name=name, share=float(target[2]) / 100)
    return _part(part, **fields)


def _from_4(part: str, fields: Fields) -> Fields:
    """Up to version 4, text lost its English stop words and kept its optional marks. The only unit known was %."""
    if part == "column":
        fields |= {"drops_stop_words": fields["kind"] == "text", "keeps_marks": True}
        if fields.get("form") == "percent":
            fields |= {"form": None, "unit": "%"}
    return _part(part, **fields)


def _from_5(part: str, fields: Fields) -> Fields:
    """Up to version 5, one part served all kinds of column. Text without `terms` had only the letters a to z."""
    if part != "column":
        return _part(part, **fields)

    def column(kind: str, *same: str, **new: Any) -> Fields:
        kept = {name: fields[name] for name in ("name", "levels", *same) if name in fields}
        return _part(f"{kind}-column", **kept, **new)

    form, terms = fields.get("form"), fields.get("terms") or "ascii"
    as_written = _part("timeline", first_year=1969, placeholders=[], zone=None, mixes_zones=False)
    of_text = ("placeholders", "drops_stop_words", "keeps_marks")
    return {
        "numeric": column("number", "unit", is_empty=form == "empty", is_flag=form == "flag"),
        "nominal": column("category", "keeps_marks", is_verbatim=form == "verbatim"),
        "date": column("date", order=fields.get("date_order"), timeline=as_written),
        "text": column("options" if terms == "options" else "text", *of_text, terms=terms),
    }[fields["kind"]]


# Version 3 needs no step. Version 4 only added a level for a column's pooled categories, and the form `verbatim`.
STEPS: dict[int, Step] = {1: _from_1, 2: _from_2, 4: _from_4, 5: _from_5}


def _complete(model: Fields, arrays: Mapping[str, np.ndarray]) -> None:
    layout = model["layout"]["fields"]
    if not model.get("record"):
        model["record"] = _record_of_no_rows(layout, arrays)
    record = model["record"]["fields"]
    record["labels"] = record["labels"] or _labels(model)
    if not record.get("marginals"):
        columns = record["profile"]["fields"]["columns"]
        no_cuts = np.empty((len(arrays[columns["array"]] if isinstance(columns, dict) else columns), 0), np.intp)
        nothing = np.empty(0, np.intp)
        record["marginals"] = _part("marginals", cuts=no_cuts, below=no_cuts, up_to=no_cuts, level_rows=nothing)
        record["usual_scores"] = _part("usual-scores", cuts=nothing, above=nothing, rows=0)
        record["sketch"] = _part("sketch", limit=0, kept=nothing, rows=0, repeated=0, total=0)
        if NO_RECORD not in record["cautions"]:
            record["cautions"].append(NO_DISTRIBUTIONS)


def _record_of_no_rows(layout: Fields, arrays: Mapping[str, np.ndarray]) -> Fields:
    """No value is far in its profile. Its typical row has a gap in each number, which the model fills with a median."""
    columns = layout["columns"]
    is_number = np.array([column["part"] == "number-column" for column in columns], bool)
    starts = np.cumsum([0, *np.where(is_number, 1, [len(column["fields"]["levels"]) for column in columns]).tolist()])
    typical = np.zeros(len(arrays[layout["kept"]["array"]]) if layout["kept"] else layout["width"] or starts[-1])
    typical[starts[:-1][is_number]] = np.nan
    endless = np.full(len(columns), np.inf)
    profile = _part(
        "profile",
        rows=0,
        columns=starts[:-1],
        least=-endless,
        most=endless,
        low=-endless,
        high=endless,
        small=np.zeros(len(columns)),
        counts=np.zeros((5, len(columns)), int),
    )
    return _part(
        "record",
        labels=None,
        goal="",
        cautions=[NO_RECORD],
        profile=profile,
        typical=sparse.csr_matrix(typical),
        words={"mapping": {}},
        drivers=[],
        target=None,
        members=[],
    )


def _labels(model: Fields) -> Fields:
    """A model without a record of its labels has only its setting's task, and the spec's `target` if that was given."""
    names, task = model["layout"]["fields"]["names"], model["setting"]["mapping"].get("task", "")
    if task in names:
        return _part("labels", target=None, columns=[task], positive=[task], classes=[])
    target = model["reading"]["fields"]["target"] or ""
    if target.isdecimal() and target not in names and int(target) <= len(names):
        target = names[int(target) - 1]
    target = target or (names[-1] if names else None)
    return _part("labels", target=target, columns=[], positive=task.split("+"), classes=[])
