"""Collecting the nodes and constants of an ONNX graph."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from rebalance.core.errors import RebalanceError

DOUBLE, INTEGER, STRING, BOOLEAN = TensorProto.DOUBLE, TensorProto.INT64, TensorProto.STRING, TensorProto.BOOL
OPSETS = {"": 21, "ai.onnx.ml": 5}  # the latter is the first whose trees return doubles
IR_VERSION = 10
MACHINE_LEARNING_OPERATORS = ("LabelEncoder", "TreeEnsemble")
MOST_BYTES = 1_500_000_000  # of constants. A protocol buffer ends at 2 GB


class Graph:
    """Values go by their names. Any other operand becomes a constant: doubles from floats, and int64 from integers."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken, self._numbers, self._bytes = set(taken), count(), 0
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, element: int, *width: int, doc: str = "") -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element, ["rows", *width], doc))
        return name

    def output(self, name: str, element: int, column: str) -> None:
        """Return a value of shape [rows, 1] as one of shape [rows]."""
        self._nodes.append(helper.make_node("Squeeze", [column, self._constant([1])], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element, ["rows"]))

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        attributes = {key: self._tensor(v) if isinstance(v, np.ndarray) else v for key, v in attributes.items()}
        domain = "ai.onnx.ml" if operator in MACHINE_LEARNING_OPERATORS else None
        self._nodes.append(helper.make_node(operator, inputs, [result := self._name()], domain=domain, **attributes))
        return result

    def take(self, x: str, columns: Any) -> str:
        return self("Gather", x, np.asarray(columns, np.int64), axis=1)

    def beside(self, blocks: Sequence[str]) -> str:
        return blocks[0] if len(blocks) == 1 else self("Concat", *blocks, axis=1)

    def affine(self, x: str, weights: Any, bias: Any) -> str:
        """x W + b. A vector of weights gives one column.

        It is no MatMul, because ONNX Runtime folds a neighbouring factor into that, in single precision.
        """
        weights = np.asarray(weights, float)
        return self("Gemm", x, weights.reshape(len(weights), -1), np.atleast_1d(np.asarray(bias, float)))

    def squared_norms(self, x: str) -> str:
        return self("ReduceSumSquare", x, [1])

    def refusing(self, x: str, is_bad: str, messages: Sequence[str]) -> str:
        """x, unless a cell is bad. There is a message for each column, or one for all.

        ONNX has no assertion, so an index out of range ends the run, and names its node. Each row gets the number of
        its last message, or 0. That passes through one node for each message, and each has room for one number less.
        """
        number = {message: n for n, message in enumerate(dict.fromkeys(messages), 1)}
        index = self("Cast", is_bad, to=INTEGER)
        if len(number) > 1:
            index = self("ReduceMax", self("Mul", index, [number[message] for message in messages]), [1])
        for message in reversed(list(number)[1:]):
            index = self("Gather", np.arange(number[message]), index, name=message)
        return self("Add", x, self("Gather", [0.0], index, name=messages[0]))

    def in_blocks(self, x: str, size: int, column_of: Callable[[str], str]) -> str:
        """`column_of(x)`, worked out for `size` rows at a time so that its memory does not grow with the rows."""
        blocks = self("Div", self("Add", self("Squeeze", self("Shape", x, end=1)), size - 1), size)
        outer, self._nodes = self._nodes, []
        number, goes_on, done = self._name(), self._name(), self._name()
        start = self("Mul", number, [size])
        longer = self("Concat", done, column_of(self("Slice", x, start, self("Add", start, [size]), [0])), axis=0)
        still_goes_on, value = self("Identity", goes_on), helper.make_tensor_value_info
        inputs = [value(number, INTEGER, []), value(goes_on, BOOLEAN, []), value(done, DOUBLE, [None, 1])]
        outputs = [value(still_goes_on, BOOLEAN, []), value(longer, DOUBLE, [None, 1])]
        body, self._nodes = helper.make_graph(self._nodes, self._name(), inputs, outputs), outer
        return self("Loop", blocks, True, self("Slice", self.take(x, [0]), [0], [0], [0]), body=body)

    def require_room(self, size: int) -> None:
        if self._bytes + size > MOST_BYTES:
            raise RebalanceError(
                f"As ONNX, this model would take over {MOST_BYTES / 1e9:g} GB, which is too much for one file. "
                "Fit a linear machine, a kernel with fewer `landmarks`, or fewer trees; or use `rebalance predict`."
            )

    def finished(self, **about: Any) -> onnx.ModelProto:
        """ONNX Runtime does not show an input's description, so the metadata repeats it under the input's name."""
        graph = helper.make_graph(self._nodes, "rebalance", self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, **about)
        helper.set_model_props(model, self.input_docs)
        return model

    @property
    def input_docs(self) -> dict[str, str]:
        return {given.name: given.doc_string for given in self._inputs}

    def _name(self) -> str:
        return next(name for number in self._numbers if (name := f"_{number}") not in self._taken)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        self._constants.append(self._tensor(array.astype(np.int64) if array.dtype.kind == "i" else array, self._name()))
        return self._constants[-1].name

    def _tensor(self, array: np.ndarray, name: str | None = None) -> TensorProto:
        self.require_room(array.nbytes)
        self._bytes += array.nbytes
        return numpy_helper.from_array(array, name)
