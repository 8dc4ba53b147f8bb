"""The vocabulary of model files, and the steps that bring an old file's header up to date.

The quoted names here are the format. When a class or attribute is renamed, only its reference here changes.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rebalance.data.dataset import Field
from rebalance.data.layout import Layout
from rebalance.data.source import STORED_KEYS, ReadOptions
from rebalance.features.encoding import Encoder
from rebalance.features.preprocessing import Preprocessor
from rebalance.features.quantiles import QuantileMap
from rebalance.features.words import WordWeights
from rebalance.learners.boosting import BoostedModel
from rebalance.learners.ensemble import EnsembleModel
from rebalance.learners.forest import SinglePrecision, TreesModel
from rebalance.learners.fusion import Quadratic
from rebalance.learners.kernels import Kernel
from rebalance.learners.models import KernelModel, LinearModel, MeanModel
from rebalance.learners.row_length import LengthModel
from rebalance.learners.sigmoid import Sigmoid
from rebalance.model.drift.marginals import Marginals
from rebalance.model.drift.profile import Profile
from rebalance.model.drift.sketch import RowSketch
from rebalance.model.drift.usual_scores import UsualScores
from rebalance.model.trained_model import Driver, LabelRecord, Target, TrainedModel, TrainingRecord
from rebalance.validation.blending import BlendMember, BlendModel

FORMAT_NAME = "rebalance-model"
FORMAT_VERSION = 4


@dataclass(frozen=True)
class Part:
    """A passive record that a file can hold. `attributes` leads from each stored name to the class's own."""

    record: type
    attributes: dict[str, str]


def _part(record: type, same: str = "", **renamed: str) -> Part:
    """`same` lists the stored names that equal their attributes' names today."""
    return Part(record, {name: name for name in same.split()} | renamed)


# The only classes that loading can construct.
PARTS = {
    "model": _part(
        TrainedModel,
        "setting simulated layout machine threshold calibration record",
        reading="options",
        preparation="preprocessor",
    ),
    "reading": _part(ReadOptions, " ".join(STORED_KEYS)),
    "layout": _part(Layout, "names has_header delimiter decimal is_libsvm first_column width kept", columns="fields"),
    "column": _part(Field, "name kind levels date_order form terms"),
    "preparation": _part(Preprocessor, "columns fill shift spread densify unit_rows encoder reshaping"),
    "encoding": _part(Encoder, "pooled_into pools gap_columns"),
    "ranks": _part(QuantileMap, "columns knots"),
    "word-weights": _part(WordWeights, "idf"),
    "record": _part(
        TrainingRecord,
        "labels goal cautions profile typical words drivers target members marginals usual_scores sketch",
    ),
    "marginals": _part(Marginals, "cuts below up_to level_rows"),
    "usual-scores": _part(UsualScores, "cuts above rows"),
    "sketch": _part(RowSketch, "limit kept rows repeated total"),
    "target": _part(Target, "name share"),
    "labels": _part(LabelRecord, "target columns positive classes is_negated"),
    "profile": _part(Profile, "rows columns least most low high small counts"),
    "driver": _part(Driver, "name importance effect"),
    "blend": _part(BlendModel, "members"),
    "blend-member": _part(BlendMember, "machine sigmoid", preparation="preprocessor"),
    "linear": _part(LinearModel, "weights bias"),
    "mean": _part(MeanModel, "members"),
    "kernel-expansion": _part(KernelModel, "kernel support coefficients bias"),
    "kernel": _part(Kernel, "name degree gamma"),
    "ensemble": _part(EnsembleModel, "two_class one_class two_class_sigmoid one_class_sigmoid fusion"),
    "row-length": _part(LengthModel, "usual_length"),
    "trees": _part(TreesModel, "roots left right column threshold share neg_weight precision"),
    "single-precision": _part(SinglePrecision, "shift factor"),
    "lightgbm": _part(BoostedModel, "text"),
    "sigmoid": _part(Sigmoid, "slope offset limits"),
    "quadratic": _part(Quadratic, "square linear constant"),
}

# The parts in which no number may be NaN. In a profile, by contrast, NaN stands for a column without values.
SCORING_PARTS = (TrainedModel, LinearModel, KernelModel, TreesModel, LengthModel, Sigmoid, Quadratic)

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


def _from_1(value: Any) -> Any:
    if isinstance(value, list):
        return [_from_1(item) for item in value]
    if not isinstance(value, dict) or "part" not in value:
        return value
    kept = {name: field for name, field in value["fields"].items() if name not in _DROPPED_AFTER_1}
    fields = {_FIELDS_IN_1.get(name, name): _from_1(field) for name, field in kept.items()}
    return {"part": _PARTS_IN_1[value["part"]], "fields": fields}


def _from_2(value: Any) -> Any:
    """Version 2 pooled rare categories and left unseen ones out. An encoder without `pools` does just that."""
    if isinstance(value, list):
        return [_from_2(item) for item in value]
    if not isinstance(value, dict) or "part" not in value:
        return value
    fields = {name: _from_2(field) for name, field in value["fields"].items()}
    if "pooled_into" in fields:
        fields["encoder"] = {"part": "encoding", "fields": {"pooled_into": fields.pop("pooled_into")}}
    if value["part"] == "record" and (target := _TARGET_IN_2.fullmatch(fields["goal"])):
        name = {"budget": "flagged"}.get(target[1], target[1])
        fields["target"] = {"part": "target", "fields": {"name": name, "share": float(target[2]) / 100}}
    return {"part": value["part"], "fields": fields}


def _from_3(value: Any) -> Any:
    """Version 4 only adds to what a column can say: a level for its pooled categories, and the form `verbatim`."""
    return value


# Version 2 kept the threshold's target only as a sentence.
_TARGET_IN_2 = re.compile(r"a (budget|recall|precision) of (?:at least )?([-\d.e]+)%(?: of rows)?")

# Each step takes the header's `model` from that version to the next.
MIGRATIONS: dict[int, Callable[[Any], Any]] = {1: _from_1, 2: _from_2, 3: _from_3}
