"""Puts operators that IREE gets wrong in terms of others."""

import re
from pathlib import Path
from string import Template
from typing import Any

import onnx
import onnx.inliner
import onnx.parser
from onnx import helper
from prepare import opset
from support import Unsupported, all_graphs, all_nodes

DOMAIN = "ireego"


def options(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def mend(model: onnx.ModelProto) -> onnx.ModelProto:
    """Takes a model whose shapes have been inferred."""
    values = [value for graph in all_graphs(model.graph) for value in (*graph.value_info, *graph.output)]
    ranks = {value.name: len(value.type.tensor_type.shape.dim) for value in values}
    functions: dict[str, onnx.FunctionProto] = {}
    for number, node in enumerate(all_nodes(model.graph)):
        if node.op_type == "Resize":
            mend_resize(node)
        elif node.op_type == "GridSample":
            functions |= mend_grid_sample(node, number, ranks.get(node.output[0]), opset(model))
    if not functions:
        return model
    model.functions.extend(functions.values())
    model.opset_import.append(helper.make_opsetid(DOMAIN, 1))
    return onnx.inliner.inline_local_functions(model)


def mend_resize(node: onnx.NodeProto) -> None:
    """IREE crashes on tf_half_pixel_for_nn. It is half_pixel plus a half, so its floor is half_pixel rounded."""
    given = options(node)
    if given.get("coordinate_transformation_mode") != b"tf_half_pixel_for_nn":
        return
    if given.get("mode", b"nearest") != b"nearest" or given.get("nearest_mode") != b"floor":
        raise Unsupported({"Resize": [node.name]})
    changes = {"coordinate_transformation_mode": b"half_pixel", "nearest_mode": b"round_prefer_ceil"}
    for attribute in node.attribute:
        if attribute.name in changes:
            attribute.s = changes[attribute.name]


def mend_grid_sample(
    node: onnx.NodeProto, number: int, rank: int | None, version: int
) -> dict[str, onnx.FunctionProto]:
    """Makes the node a call of the functions returned. IREE's own reads outside the image for a point beyond it."""
    given = options(node)
    mode = given.get("mode", b"linear").decode().removeprefix("bi")
    padding = given.get("padding_mode", b"zeros").decode()
    if rank != 4 or mode not in ("linear", "nearest") or padding not in ("zeros", "border", "reflection"):
        raise Unsupported({"GridSample": [node.name]})
    node.domain, node.op_type = DOMAIN, f"GridSample_{number}"
    del node.attribute[:]
    text = Template(Path(__file__).with_name("grid_sample.onnxtxt").read_text()).substitute(
        number=number, mode=mode, padding=padding, margin=0 if given.get("align_corners") else 0.5
    )
    heading = f'<domain: "{DOMAIN}", opset_import: ["" : {version}, "{DOMAIN}" : 1]>\n'
    functions = [onnx.parser.parse_function(heading + part) for part in re.findall(r"(?ms)^\w.*?^}", text)]
    return {function.name: function for function in functions}
