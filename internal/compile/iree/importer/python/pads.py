"""Puts the pads that PyTorch's exporter computes in plain terms. IREE fails to compile the nodes that reorder them:

    Concat(0, n, 0, 0) -> Reshape -> Slice backwards -> Transpose -> Reshape        becomes        Concat(0, 0, 0, n)

Each pad is followed back to a constant or a single number, by running those nodes on places in a list.
"""

import math

import numpy as np
import onnx
from onnx import helper, numpy_helper
from prepare import opset, run_node, static_shapes

MOVES = {"Concat", "Reshape", "Slice", "Transpose", "Identity", "Cast"}
INT64 = onnx.TensorProto.INT64


class Tracer:
    def __init__(self, model: onnx.ModelProto) -> None:
        graph, self.version = model.graph, opset(model)
        self.shapes, self.constants = static_shapes(graph), {tensor.name: tensor for tensor in graph.initializer}
        self.writers = {name: node for node in graph.node for name in node.output if not node.domain}
        self.types = {value.name: value.type.tensor_type for value in (*graph.input, *graph.value_info, *graph.output)}
        self.origins: list[int | str] = []
        self.turns = False  # it has passed a Transpose

    def places(self, name: str) -> np.ndarray | None:
        """Where in the origins each element of an int64 value is."""
        first, node = len(self.origins), self.writers.get(name)
        if name in self.constants:
            array = numpy_helper.to_array(self.constants[name])
            self.origins += array.ravel().tolist()
            return np.arange(first, first + array.size).reshape(array.shape) if array.dtype == np.int64 else None
        if name not in self.shapes or self.types[name].elem_type != INT64:
            return None
        if math.prod(self.shapes[name]) == 1:
            self.origins.append(name)
            return np.full(self.shapes[name], first)
        if not node or node.op_type not in MOVES:
            return None
        self.turns |= node.op_type == "Transpose"
        moved = list(node.input if node.op_type == "Concat" else node.input[:1])
        operands = {x: numpy_helper.to_array(self.constants[x]) for x in node.input if x in self.constants}
        for x in moved:
            if (places := self.places(x)) is None:
                return None
            operands[x] = places
        return run_node(node, operands, self.version)[0] if operands.keys() >= set(filter(None, node.input)) else None


def untangle_pads(model: onnx.ModelProto) -> bool:
    """Takes a model whose shapes have been inferred, and reports whether it changed any."""
    graph, tracer = model.graph, Tracer(model)
    nodes: list[onnx.NodeProto] = []

    def constant(name: str, number: int) -> str:
        graph.initializer.append(numpy_helper.from_array(np.array([number], np.int64), name))
        return name

    for node in graph.node:
        tracer.turns = False
        places = tracer.places(node.input[1]) if node.op_type == "Pad" and len(node.input) > 1 else None
        if places is not None and tracer.turns:
            pads, name = [tracer.origins[place] for place in places.ravel()], f"ireego.pads.{node.output[0]}"
            parts, single = [f"{name}.{i}" for i in range(len(pads))], constant(f"{name}.shape", 1)
            for part, pad in zip(parts, pads, strict=True):
                if isinstance(pad, int):
                    constant(part, pad)
                else:
                    nodes.append(helper.make_node("Reshape", [pad, single], [part], node.name))
            nodes.append(helper.make_node("Concat", parts, [name], node.name, axis=0))
            node.input[1] = name
            if not any(node.input[3:]):
                keep_sizes(tracer, node, pads)
        nodes.append(node)
    changed = len(nodes) > len(graph.node)
    del graph.node[:]
    graph.node.extend(nodes)
    return changed


def keep_sizes(tracer: Tracer, node: onnx.NodeProto, pads: list[int | str]) -> None:
    """Inference forgets all of the result's sizes if any pad is computed."""
    given, result = (
        tracer.types.get(name, onnx.TypeProto.Tensor()).shape.dim for name in (node.input[0], node.output[0])
    )
    sizes = tracer.shapes.get(node.input[0]) or [dim.dim_value for dim in given]
    for size, dim, before, after in zip(sizes, result, pads, pads[len(pads) // 2 :], strict=False):
        if size and isinstance(before, int) and isinstance(after, int):
            dim.dim_value = before + size + after
