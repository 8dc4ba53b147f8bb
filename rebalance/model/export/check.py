"""Running an exported file in ONNX Runtime, against the way that `predict` takes from cells to decisions."""

import numpy as np
import onnxruntime

from rebalance.core.errors import RebalanceError
from rebalance.model.export.probes import probe_rows
from rebalance.model.new_rows import with_rows
from rebalance.model.trained_model import TrainedModel

TOLERANCE = 1e-5  # for a probability; and relative to its size, for a score above 1
TIE = 1e-9  # a row this near the threshold may fall on either side
ADVICE = "so nothing is written. Score with `rebalance predict`, or fit another machine and export that."


def require_agreement(content: bytes, model: TrainedModel, names: dict[str, str]) -> tuple[int, float]:
    """The number of rows that were tried, and the largest difference in probability."""
    columns, table = probe_rows(model)
    (piece,), _ = with_rows(model, table, {}, list)
    found = _run(content, {names.get(name, name): values for name, values in columns.items()})
    probabilities, priorities = model.calibration(piece.scores), model.priorities(piece.scores, piece.amounts)
    agrees = {
        "probability": np.isclose(found["probability"], probabilities, 0, TOLERANCE),
        "score": np.isclose(found["score"], piece.scores, TOLERANCE, TOLERANCE),
        "prediction": (found["prediction"] == piece.flagged) | np.isclose(priorities, model.threshold, TIE, TIE),
    }
    if model.amount:
        agrees["expected_loss"] = np.abs(found["expected_loss"] - priorities) <= TOLERANCE * piece.amounts
    for output, is_same in agrees.items():
        if not is_same.all():
            raise RebalanceError(
                f"In ONNX Runtime, the {output} differs from that of `rebalance predict` in "
                f"{np.count_nonzero(~is_same):,} of {len(is_same):,} made-up rows, {ADVICE}"
            )
    return len(probabilities), float(np.abs(found["probability"] - probabilities).max())


def _run(content: bytes, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # its errors come as exceptions too
    try:
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise RebalanceError(
            f"ONNX Runtime {onnxruntime.__version__} can't run the exported model, so nothing is written. "
            f"Upgrade it with `pip install -U onnxruntime`, or score with `rebalance predict`. It said: {error}"
        ) from error
