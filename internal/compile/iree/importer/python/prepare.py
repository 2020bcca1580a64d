"""Brings a model to the form that IREE's importer needs: a recent opset, and a type and a shape on every value."""

import contextlib
import math
from collections import ChainMap
from collections.abc import Mapping

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper, shape_inference, version_converter

OLDEST_OPSET = 17  # IREE lacks many operators' forms from before it
SMALL = 1024  # elements; a larger tensor is a weight, and no shape depends on its values

# The operators that exporters compute shapes with. Those that GROW can make a large result of small operands.
GROW = {"ConstantOfShape", "Expand", "Range", "Tile"}
ARITHMETIC = GROW | {
    *("Add", "Sub", "Mul", "Div", "Mod", "Neg", "Floor", "Ceil", "Sqrt", "Min", "Max", "ReduceProd", "Equal", "Not"),
    *("Where", "Cast", "Identity", "Gather", "Slice", "Concat", "Reshape", "Squeeze", "Unsqueeze", "Transpose"),
    *("Less", "Greater"),
}


class InvalidModel(Exception):
    """The model breaks ONNX's rules."""


def keep_inputs(graph: onnx.GraphProto, without: set[str]) -> None:
    kept = [value for value in graph.input if value.name not in without]
    del graph.input[:]
    graph.input.extend(kept)


def fix_inputs(graph: onnx.GraphProto, shapes: dict[str, list[int]]) -> None:
    """Gives inputs their shapes, in which -1 stays open, and drops those that only declare a weight."""
    keep_inputs(graph, without={tensor.name for tensor in graph.initializer})
    for value in (*graph.input, *graph.output, *graph.value_info):
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_value < 0:
                dim.Clear()
    for value in graph.input:
        dims = value.type.tensor_type.shape.dim
        value.type.tensor_type.shape.SetInParent()
        for axis, size in enumerate(shapes[value.name]):
            dim = dims[axis] if axis < len(dims) else dims.add()
            if size >= 0:
                dim.dim_value = size


def opset(model: onnx.ModelProto) -> int:
    return max((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), default=OLDEST_OPSET)


def upgrade(model: onnx.ModelProto) -> onnx.ModelProto:
    model.ir_version = max(model.ir_version, 4)  # before it, every constant had to be an input too
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    if opset(model) < OLDEST_OPSET:
        # ONNX cannot convert every operator. IREE may take the model as it is, and if not, names what it lacks.
        with contextlib.suppress(RuntimeError, version_converter.ConvertError, shape_inference.InferenceError):
            model = version_converter.convert_version(model, OLDEST_OPSET)
    return model


def shape_signals(model: onnx.ModelProto) -> None:
    """PyTorch leaves out the last axis of an STFT's real signal. ONNX Runtime lets that pass; inference won't."""
    graph = model.graph
    if not (positions := [i for i, node in enumerate(graph.node) if node.op_type == "STFT"]):
        return
    inferred = shape_inference.infer_shapes(model, data_prop=True).graph
    ranks = {value.name: len(value.type.tensor_type.shape.dim) for value in (*inferred.input, *inferred.value_info)}
    for position in reversed(positions):
        node = graph.node[position]
        if ranks.get(signal := node.input[0]) == 2:
            name = node.input[0] = f"ireego.signal.{position}"
            graph.initializer.append(numpy_helper.from_array(np.array([2], np.int64), f"{name}.axis"))
            graph.node.insert(position, helper.make_node("Unsqueeze", [signal, f"{name}.axis"], [name], node.name))


def infer(model: onnx.ModelProto) -> onnx.ModelProto:
    """Infers shapes and folds the arithmetic on them, by turns, until neither adds anything."""
    while True:
        model = infer_once(model)
        if not fold(model.graph, opset(model)):
            return model


def infer_once(model: onnx.ModelProto) -> onnx.ModelProto:
    with contextlib.suppress(shape_inference.InferenceError):
        return shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
    # Shapes that the file states go stale when a graph is edited, and ONNX Runtime lets that pass.
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    try:
        return shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
    except shape_inference.InferenceError as error:
        raise InvalidModel(error) from error


def static_shapes(graph: onnx.GraphProto) -> dict[str, list[int]]:
    shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    for value in (*graph.input, *graph.value_info, *graph.output):
        tensor = value.type.tensor_type
        if tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim):
            shapes[value.name] = [dim.dim_value for dim in tensor.shape.dim]
    return shapes


def partial_shapes(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """The results of Shape nodes, with -1 for a size that is open."""
    types = {value.name: value.type.tensor_type for value in (*graph.input, *graph.value_info, *graph.output)}
    return {
        node.output[0]: np.array([dim.dim_value or -1 for dim in types[node.input[0]].shape.dim], np.int64)
        for node in graph.node
        if node.op_type == "Shape" and not node.attribute and node.input[0] in types
        if types[node.input[0]].shape.dim
    }


def fold(graph: onnx.GraphProto, version: int, outer: dict[str, np.ndarray] | None = None) -> bool:
    """Replaces the shape arithmetic that has known operands by its results, and reports whether there was any.

    A branch is given the constants around it. It may never be taken, so a fault in it is left for the call to find.
    """
    shapes = static_shapes(graph)
    known = (outer or {}) | {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    kept = set() if outer is None else {output.name for output in graph.output}
    partly = partial_shapes(graph)
    remaining, in_branches = [], False
    for node in graph.node:
        for branch in node.attribute if node.op_type == "If" else ():
            in_branches |= fold(branch.g, version, known)
        try:
            value = None if node.domain or kept.intersection(node.output) else evaluate(node, known, shapes, version)
            if node.op_type in ("Gather", "Slice") and node.input[0] in partly and not kept.intersection(node.output):
                sizes = evaluate(node, ChainMap({node.input[0]: partly[node.input[0]]}, known), shapes, version)
                value = sizes if sizes is not None and (sizes >= 0).all() else value
        except InvalidModel:
            if outer is None:
                raise
            value = None
        if value is None:
            remaining.append(node)
            continue
        known[node.output[0]] = value
        graph.initializer.append(numpy_helper.from_array(value, node.output[0]))
    folded = len(remaining) < len(graph.node)
    del graph.node[:]
    graph.node.extend(remaining)
    # What was inferred of a folded value may have open sizes, and would count for more than the constant's own shape.
    computed = [value for value in graph.value_info if value.name not in known]
    del graph.value_info[:]
    graph.value_info.extend(computed)
    return folded or in_branches


def evaluate(
    node: onnx.NodeProto, known: Mapping[str, np.ndarray], shapes: dict[str, list[int]], version: int
) -> np.ndarray | None:
    attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    if node.op_type == "Shape" and node.input[0] in shapes:
        return np.array(shapes[node.input[0]][attributes.get("start") : attributes.get("end")], np.int64)
    operands = [name for name in node.input if name]
    if node.op_type not in ARITHMETIC | {"Constant"} or not all(name in known for name in operands):
        return None
    if node.op_type in GROW | {"Constant"} and math.prod(shapes.get(node.output[0], [SMALL + 1])) > SMALL:
        return None
    if node.op_type in ("Div", "Mod") and known[operands[1]].dtype.kind in "iu" and not known[operands[1]].all():
        return None  # NumPy would give 0, and the rules refuse it
    if node.op_type == "Constant" and "value" in attributes:
        return np.asarray(numpy_helper.to_array(attributes["value"]))
    return run_node(node, {name: known[name] for name in operands}, version)[0]


def run_node(node: onnx.NodeProto, operands: dict[str, np.ndarray], version: int) -> list[np.ndarray]:
    from onnx.reference import ReferenceEvaluator  # slow to load, and most static models need none of it

    inputs, outputs = ([*map(helper.make_empty_tensor_value_info, names)] for names in (operands, node.output))
    graph = helper.make_graph([node], "fold", inputs, outputs)
    try:
        results = ReferenceEvaluator(graph, opsets={"": version}).run(None, operands)
    except (IndexError, TypeError, ValueError) as error:
        raise InvalidModel(f"{node.op_type} {node.name or node.output[0]}: {error}") from error
    return [np.asarray(result) for result in results]
