"""Makes broadcasts show in the shapes. IREE stretches a dimension only if it is known to be 1 at compile time.

With open dimensions, inference loses track of many a 1, as in the position_ids[:, :length] of a transformer. A trial
with every size fixed finds those. If one is ever not 1 after all, the call fails an assertion.
"""

import contextlib

import numpy as np
import onnx
from onnx import helper, numpy_helper
from prepare import InvalidModel, infer, static_shapes
from rules.arithmetic import ELEMENTWISE

# The first that the model accepts serves for all of its open dimensions.
TRIAL_SIZES = (64, 2)

BROADCASTING = ELEMENTWISE | {"Expand", "MatMul"}


def trial_shapes(model: onnx.ModelProto) -> dict[str, list[int]]:
    for size in TRIAL_SIZES:
        trial = onnx.ModelProto()
        trial.CopyFrom(model)
        dims = [dim for value in trial.graph.input for dim in value.type.tensor_type.shape.dim]
        if all(dim.HasField("dim_value") for dim in dims):
            break
        for dim in dims:
            dim.dim_value = dim.dim_value if dim.HasField("dim_value") else size
        with contextlib.suppress(InvalidModel):
            return static_shapes(infer(trial).graph)
    return {}


def is_open(value: onnx.ValueInfoProto) -> bool:
    return not all(dim.HasField("dim_value") for dim in value.type.tensor_type.shape.dim)


def stretched_axes(node: onnx.NodeProto, operand: list[int], result: list[int]) -> list[int]:
    """Counted from the last, as broadcasting does."""
    last = -2 if node.op_type == "MatMul" else 0
    return [axis for axis in range(-min(len(operand), len(result)), last) if operand[axis] == 1 < result[axis]]


def reveal_broadcasts(model: onnx.ModelProto, tried: dict[str, list[int]]) -> None:
    """Takes a model whose shapes have been inferred. A Squeeze and an Unsqueeze turn an unknown size into a 1."""
    graph = model.graph
    types = {value.name: value.type for value in graph.value_info}
    # A stride shrinks a small trial's sizes to 1, which then stretches to any fixed size by chance.
    is_small = not any(TRIAL_SIZES[0] in tried.get(value.name, []) for value in graph.input if is_open(value))
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        for i, name in enumerate(node.input if node.op_type in BROADCASTING and node.output[0] in tried else []):
            dims = types.get(name, onnx.TypeProto()).tensor_type.shape.dim
            if not dims or name not in tried or (node.op_type, i) == ("Expand", 1):
                continue
            stretched = stretched_axes(node, tried[name], tried[node.output[0]])
            if is_small and (result := types.get(node.output[0], onnx.TypeProto()).tensor_type.shape.dim):
                stretched = [axis for axis in stretched if not result[axis].HasField("dim_value")]
            if hidden := [len(dims) + axis for axis in stretched if not dims[axis].HasField("dim_value")]:
                axes, squeezed, revealed = (f"{name}.broadcast.{len(nodes)}.{step}" for step in range(3))
                graph.initializer.append(numpy_helper.from_array(np.array(hidden, np.int64), axes))
                nodes.append(helper.make_node("Squeeze", [name, axes], [squeezed], node.name))
                nodes.append(helper.make_node("Unsqueeze", [squeezed, axes], [revealed], node.name))
                graph.value_info.append(helper.make_value_info(revealed, types[name]))
                for axis in hidden:
                    graph.value_info[-1].type.tensor_type.shape.dim[axis].dim_value = 1
                node.input[i] = revealed
        nodes.append(node)
    del graph.node[:]
    graph.node.extend(nodes)
