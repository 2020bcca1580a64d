"""A case is a small model, its inputs and the right outputs, in a folder.

Every name in the model starts with the case's, so that the graphs of many cases can be joined and compiled as one.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

Array = np.ndarray[Any, Any]

# The sizes of their results depend on values, so an exporter leaves them open.
DATA_DEPENDENT = {"NonZero", "Compress", "Unique", "NonMaxSuppression"}


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list[Array]
    outputs: list[Array] | None = None  # ONNX Runtime's, unless given
    may_fail: bool = True  # an error will do, in place of the right answer
    steps: int = 0  # by which an integer may be off, where it is a rounded real number


def misleads(model: onnx.ModelProto) -> bool:
    """Unlike ONNX Runtime, ONNX's evaluator takes ceil_mode's overhang for padding, and shares it between the ends."""
    return any(
        node.op_type == "AveragePool" and {"ceil_mode", "count_include_pad"} <= {a.name for a in node.attribute if a.i}
        for node in model.graph.node
    )


def answer(case: Case) -> list[Array]:
    """ONNX's own evaluator stands in only for an element type that ONNX Runtime has no kernel for."""
    feed = {value.name: array for value, array in zip(case.model.graph.input, case.inputs, strict=True)}
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        results = onnxruntime.InferenceSession(case.model.SerializeToString(), options).run(None, feed)
    except NoKernel:
        if misleads(case.model):
            raise
        results = ReferenceEvaluator(case.model).run(None, feed)
    return [np.asarray(result) for result in results]


def declare_outputs(graph: onnx.GraphProto, outputs: list[Array]) -> None:
    """States what an exporter would: types and ranks, and sizes too unless they can vary."""
    dims = [dim for value in graph.input for dim in value.type.tensor_type.shape.dim]
    fixed = all(dim.HasField("dim_value") for dim in dims) and DATA_DEPENDENT.isdisjoint(n.op_type for n in graph.node)
    for value, array in zip(graph.output, outputs, strict=True):
        element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        value.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, [n if fixed else None for n in array.shape]))


def add_prefix(graph: onnx.GraphProto, prefix: str) -> None:
    """ONNX's own misses the constants that a loop's body takes from outside."""
    for value in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        value.name = prefix + value.name
    for node in graph.node:
        node.input[:], node.output[:] = (
            [name and prefix + name for name in names] for names in (node.input, node.output)
        )
        for attribute in node.attribute:
            add_prefix(attribute.g, prefix)


def tolerance(outputs: list[Array], steps: int) -> list[str]:
    types = {array.dtype.name for array in outputs}
    if "float16" in types:
        return ["--atol=2e-2", "--rtol=1e-2"]
    if types & {"float32", "float64"}:
        return ["--atol=1e-4", "--rtol=1e-4"]
    return [f"--atol={steps}"]


def write(case: Case, root: Path) -> None:
    outputs = case.outputs
    if outputs is None:
        outputs = answer(case)
        declare_outputs(case.model.graph, outputs)
    model, text = case.model, onnx.printer.to_text(case.model)
    add_prefix(model.graph, f"{case.name}_")
    folder = root / case.name
    folder.mkdir()
    onnx.save(model, folder / "model.onnx")
    for value, array in zip((*model.graph.input, *model.graph.output), (*case.inputs, *outputs), strict=True):
        np.save(folder / f"{value.name}.npy", array)
    facts = {
        "opsets": str(sorted((entry.domain, entry.version) for entry in model.opset_import)),
        "inputs": [value.name for value in model.graph.input],
        "outputs": [value.name for value in model.graph.output],
        "may_fail": case.may_fail,
        "tolerance": tolerance(outputs, case.steps),
        "text": text,
    }
    (folder / "case.json").write_text(json.dumps(facts))
