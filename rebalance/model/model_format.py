"""The vocabulary of model files.

The quoted names here are the format. When a class or attribute is renamed, only its reference here changes.
"""

from dataclasses import dataclass
from typing import Any

from rebalance.data.cells.timeline import Timeline
from rebalance.data.columns.kinds import Category, Date, Number, Options, Text
from rebalance.data.layout import Layout
from rebalance.data.source import STORED_KEYS, ReadOptions
from rebalance.features.encoding import Encoder
from rebalance.features.preprocessing import Preprocessor
from rebalance.features.quantiles import QuantileMap
from rebalance.features.trends import TrendLimits
from rebalance.features.words import WordWeights
from rebalance.learners.boosting import BoostedModel
from rebalance.learners.ensemble import EnsembleModel
from rebalance.learners.forest import SinglePrecision, TreesModel
from rebalance.learners.fusion import Quadratic
from rebalance.learners.kernels import Kernel
from rebalance.learners.models import KernelModel, LinearModel, MeanModel
from rebalance.learners.row_length import LengthModel
from rebalance.learners.sigmoid import Sigmoid
from rebalance.model.amounts import Amount
from rebalance.model.bounds import Bound
from rebalance.model.profile import Profile, UsualScores
from rebalance.model.sketch import RowSketch
from rebalance.model.trained_model import Driver, LabelRecord, TrainedModel, TrainingRecord
from rebalance.validation.blending import BlendMember, BlendModel

FORMAT_NAME = "rebalance-model"
FORMAT_VERSION = 6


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
        "setting simulated layout machine threshold calibration amount record",
        reading="options",
        preparation="preprocessor",
    ),
    "reading": _part(ReadOptions, " ".join(STORED_KEYS)),
    "layout": _part(Layout, "names has_header delimiter decimal is_libsvm first_column width kept", columns="fields"),
    "number-column": _part(Number, "name levels unit is_empty is_flag has_limits"),
    "category-column": _part(Category, "name levels is_verbatim keeps_marks"),
    "date-column": _part(Date, "name levels order timeline"),
    "timeline": _part(Timeline, "first_year placeholders zone mixes_zones"),
    "text-column": _part(Text, "name levels terms placeholders drops_stop_words keeps_marks"),
    "options-column": _part(Options, "name levels terms placeholders drops_stop_words keeps_marks"),
    "preparation": _part(Preprocessor, "columns fill shift spread densify unit_rows encoder reshaping trend_limits"),
    "trend-limits": _part(TrendLimits, "columns earliest latest"),
    "encoding": _part(Encoder, "pooled_into pools gap_columns"),
    "ranks": _part(QuantileMap, "columns knots"),
    "word-weights": _part(WordWeights, "idf"),
    "amount": _part(Amount, "median", column="field"),
    "record": _part(
        TrainingRecord,
        "labels goal profile typical words drivers target members usual_scores sketch",
        cautions="warnings",
    ),
    "usual-scores": _part(UsualScores, "cuts above rows"),
    "sketch": _part(RowSketch, "limit kept rows repeated total"),
    "target": _part(Bound, "name", share="limit"),
    "labels": _part(LabelRecord, "target columns positive classes is_negated"),
    "profile": _part(Profile, "rows columns least most low high small counts cuts below up_to level_rows runs"),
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
SCORING_PARTS = (TrainedModel, Amount, LinearModel, KernelModel, TreesModel, LengthModel, Sigmoid, Quadratic)

# A profile is stored in two pieces: these fields of it stand beside it in the record, under `marginals`.
MARGINALS = ("cuts", "below", "up_to", "level_rows")


def split_profile(model: dict[str, Any]) -> None:
    """Rearrange a header's `model` as the file holds it."""
    record = model["fields"]["record"]["fields"]
    profile = record["profile"]["fields"]
    record["marginals"] = {"part": "marginals", "fields": {name: profile.pop(name) for name in MARGINALS}}


def join_profile(model: dict[str, Any]) -> None:
    """Rearrange a header's `model` as `PARTS` describes it."""
    record = model["fields"]["record"]["fields"]
    record["profile"]["fields"] |= record.pop("marginals")["fields"]
