"""The student as ONNX, to run without torch.

The encoder multiplies in 8 bits with fixed scales, and pools whole numbers, so a sentence's embedding does not
depend on its batch.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from riskassets.risks.context import SPANS
from riskassets.risks.model import ENCODER_FILE, READER_FILE
from riskassets.training.networks import READING_SIZE, ContextReader
from riskassets.training.student import DILATIONS, GIST_LAYER, WIDTH, ConvEncoder

# Normalised values are kept from -7 to 16, the most that one of 256 can be. Cutting them at 6 cost a point of F1.
STEP, ZERO = np.float32(1 / 11), np.uint8(79)
WEIGHT_LEVELS = 63  # 7 bits: processors without VNNI would overflow on 8
CREDIT = "Token table and vocabulary derive from all-MiniLM-L6-v2 (Apache-2.0). Trained on model-labelled sentences."


class Graph:
    """Collects ONNX nodes. An input is a node's name, or an array that becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, name: str | None = None, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        name = name or f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def linear(self, values: str, layer: nn.Linear) -> str:
        weight = self("Cast", _array(layer.weight).T.astype(np.float16), to=TensorProto.FLOAT)
        product = self("MatMul", values, weight)
        return product if layer.bias is None else self("Add", product, _array(layer.bias))

    def integer_linear(self, levels: str, layer: Any) -> str:
        weight, scales = _quantised(_array(layer.weight), WEIGHT_LEVELS)
        inputs = (levels, weight.T, STEP, scales, ZERO, "", _array(layer.bias))
        return self("MatMulIntegerToFloat", *inputs, domain="com.microsoft")

    def save(self, path: Path, inputs: list[Any], outputs: list[Any], metadata: dict[str, Any]) -> None:
        described = [[helper.make_tensor_value_info(*value) for value in side] for side in (inputs, outputs)]
        graph = helper.make_graph(self.nodes, path.stem, described[0], described[1], self.constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10, doc_string=CREDIT)
        helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
        onnx.save(model, path)


def _array(parameter: Tensor) -> np.ndarray:
    return parameter.detach().float().cpu().numpy()


def _quantised(rows: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
    scales = np.abs(rows).max(1) / np.float32(levels)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def export_encoder(encoder: ConvEncoder, vocabulary: Sequence[str], folder: Path) -> None:
    """Token ids of sentences of one length in, embeddings out."""
    g = Graph()

    def normalised_levels(states: str) -> str:
        return g("QuantizeLinear", g("LayerNormalization", states, np.ones(WIDTH, np.float32)), STEP, ZERO)

    def mean(levels: str) -> str:
        total = g("ReduceSum", g("Cast", levels, to=TensorProto.FLOAT), [1])
        return g("Mul", g("Sub", g("Div", total, length), np.float32(ZERO)), STEP)

    length = g("Cast", g("Shape", "ids", start=1), to=TensorProto.FLOAT)
    table, scales = _quantised(_array(encoder.tokens.weight), 127)
    states = g("Mul", g("Cast", g("Gather", table, "ids"), to=TensorProto.FLOAT), g("Gather", scales[:, None], "ids"))
    for layer, (step, convolution) in enumerate(zip(DILATIONS, encoder.convolutions, strict=True)):
        here = normalised_levels(states)
        padded = g("Pad", here, [0, step, 0, 0, step, 0], ZERO)
        before, after = g("Slice", padded, [0], [-2 * step], [1]), g("Slice", padded, [2 * step], [2**31], [1])
        change = g.integer_linear(g("Concat", before, here, after, axis=2), convolution)
        if layer == GIST_LAYER:
            change = g("Add", change, g.linear(mean(here), encoder.gist))
        states = g("Add", states, g("Relu", change))
    levels = normalised_levels(states)
    strongest = g("Relu", g("ReduceMax", g.integer_linear(levels, encoder.detectors), [1]))
    pooled = g("Flatten", g("Concat", strongest, mean(levels), axis=2))
    g("QuantizeLinear", g("Tanh", g.linear(pooled, encoder.output)), np.float32(1 / 127), np.int8(0), name="embeddings")
    g.save(
        folder / ENCODER_FILE,
        [("ids", TensorProto.INT64, ["sentences", "tokens"])],
        [("embeddings", TensorProto.INT8, ["sentences", WIDTH])],
        {"vocabulary": list(vocabulary)},
    )


def export_reader(reader: ContextReader, types: Sequence[str], folder: Path) -> None:
    g = Graph()
    own, around = g.linear("embeddings", reader.own), g.linear("context", reader.around)
    both = g("Concat", own, around, axis=1)
    gated = g("Mul", g("Sigmoid", g.linear(both, reader.gate)), around)
    mixed = g("Add", g("Add", own, gated), g("Gelu", g.linear(both, reader.mix)))
    reading = g("Add", mixed, g.linear(g("Gelu", g.linear(mixed, reader.widen)), reader.narrow), name="reading")
    g("Identity", g.linear(reading, reader.mention), name="mention")
    g("Identity", g.linear(reading, reader.primary), name="primary")
    sizes = {"embeddings": WIDTH, "context": WIDTH * len(SPANS), "reading": READING_SIZE}
    sizes |= {"mention": len(types), "primary": len(types)}
    values = [(name, TensorProto.FLOAT, ["sentences", size]) for name, size in sizes.items()]
    g.save(folder / READER_FILE, values[:2], values[2:], {"types": list(types)})
