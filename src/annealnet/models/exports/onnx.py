"""An ONNX graph in float64, so that inputs with a large offset keep their digits."""

import json
from typing import Any

import numpy as np

from annealnet.models.exports.computation import Computation, labels_of
from annealnet.models.exports.expression import Expression
from annealnet.translation import Message
from annealnet.version import __version__

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError:
    raise ValueError(Message("An export to ONNX needs the onnx package: pip install onnx")) from None

_OPSETS = {"": 13, "ai.onnx.ml": 2}
_IR_VERSION = 7  # the oldest for those, so that old runtimes load the file
_OPERATORS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    "sqrt": "Sqrt",
    "exp": "Exp",
    "log": "Log",
    "tanh": "Tanh",
    "max": "Max",
    "min": "Min",
    "matmul": "MatMul",
}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def add(self, expression: Expression) -> str:
        if expression.operation == "variable":
            return expression.name
        if expression.operation == "constant":
            return self.constant(expression.value)
        inputs = [self.add(operand) for operand in expression.operands]
        match expression.operation:
            case "equal" | "missing":
                test = self.node("Equal" if expression.operation == "equal" else "IsNaN", *inputs)
                return self.node("Cast", test, to=TensorProto.DOUBLE)
            case "logistic":
                # Before 1.31, onnxruntime fuses x * Sigmoid(x) into a node that it has only for float32.
                half = self.constant(0.5)
                wave = self.node("Tanh", self.node("Mul", inputs[0], half))
                return self.node("Add", self.node("Mul", wave, half), half)
            case "fill":
                return self.node("Where", self.node("IsNaN", inputs[0]), inputs[1], inputs[0])
            case "take":
                return self.node("Gather", *inputs, axis=1)
            case "concat":
                return self.node("Concat", *inputs, axis=1)
            case "lookup":
                return self.node("GatherND", inputs[1], self.node("Cast", inputs[0], to=TensorProto.INT64))
            case "row_max":
                return self.node("ReduceMax", *inputs, axes=[1])
            case "row_sum":
                return self.node("ReduceSum", *inputs, self.constant(np.array([1], np.int64)))
        return self.node(_OPERATORS[expression.operation], *inputs)


def render(computation: Computation, name: str) -> bytes:
    graph = _Graph()
    inputs = _add_inputs(graph, computation)
    for step, value in computation.steps.items():
        graph.node("Identity", graph.add(value), output=step)
    outputs = _add_outputs(graph, computation)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "annealnet", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="annealnet",
        producer_version=__version__,
        doc_string=computation.origin,
    )
    names = {
        "numbers": [column.name for column in computation.number_columns],
        "categories": [column.name for column in computation.category_columns],
        "targets": computation.targets,
        "classes": computation.classes,
    }
    helper.set_model_props(model, {key: json.dumps(value) for key, value in names.items() if value})
    return bytes(model.SerializeToString())


def _add_inputs(graph: _Graph, computation: Computation) -> list[Any]:
    codes = []
    for at, column in enumerate(computation.category_columns):
        labels = labels_of(column)
        given = graph.node("Gather", "categories", graph.constant(np.array([at], np.int64)), axis=1)
        table = {"keys_strings": labels, "values_int64s": range(1, len(labels) + 1), "default_int64": 0}
        codes.append(graph.node("LabelEncoder", given, domain="ai.onnx.ml", **table))  # type: ignore[arg-type]
    if codes:
        graph.node("Cast", graph.node("Concat", *codes, axis=1), output="codes", to=TensorProto.DOUBLE)
    inputs = [
        ("numbers", TensorProto.DOUBLE, len(computation.number_columns)),
        ("categories", TensorProto.STRING, len(codes)),
    ]
    return [
        helper.make_tensor_value_info(name, kind, ["rows", width]) for name, kind, width in inputs if width
    ]


def _add_outputs(graph: _Graph, computation: Computation) -> list[Any]:
    name = "prediction" if computation.classes is None else "probabilities"
    graph.node("Identity", computation.result.name, output=name)
    outputs = [helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows", computation.result.width])]
    if computation.classes is not None:
        classes = np.array(computation.classes)
        if classes.dtype.kind not in "biuf":
            classes = classes.astype(str).astype(object)
        best = graph.node("ArgMax", computation.ranking.name, axis=1, keepdims=0)
        graph.node("Gather", graph.constant(classes), best, output="label")
        kind = helper.np_dtype_to_tensor_dtype(classes.dtype)
        outputs.insert(0, helper.make_tensor_value_info("label", kind, ["rows"]))
    return outputs
