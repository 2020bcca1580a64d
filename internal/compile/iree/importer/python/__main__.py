"""Imports an ONNX model with IREE's importer.

It reads request.json, and writes either model.mlirbc or, if the fault is the model's, refusal.json.
"""

import json
import re
from pathlib import Path

import onnx
import weights
from broadcast import reveal_broadcasts, trial_shapes
from google.protobuf.message import DecodeError
from guard import define_checks, insert_checks
from iree.compiler import ir
from iree.compiler.extras import onnx_importer
from kernels import place_kernels, suits_kernels
from kernels.dispatch import Vectors, define_kernels
from mend import mend
from mend.honoured import HONOURED
from mend.windows import remove_ceil_mode
from pads import untangle_pads
from prepare import InvalidModel, fix_inputs, infer, opset, shape_signals, upgrade
from program import declare
from sizes import assert_sizes
from stated import forget_stated_sizes
from support import Refused, Unsupported, all_nodes, check_known, check_lowerable, located

LIBRARY_ERRORS = (DecodeError, onnx.checker.ValidationError, onnx_importer.OnnxImportError, ir.MLIRError)


def convert(path: Path, shapes: dict[str, list[int]], vectors: Vectors | None) -> None:
    model = onnx.load(path, format="protobuf", load_external_data=False)
    # The graph's name becomes the function's, and part of symbols.
    model.graph.name = re.sub(r"[^A-Za-z0-9]+", "_", model.graph.name).strip("_") or "main"
    fix_inputs(model.graph, shapes)
    large = weights.lift(model.graph)
    weights.load([*weights.tensors(model.graph), *large], path.parent)
    written_for = opset(model)
    model = upgrade(model)
    check_known(model)
    remove_ceil_mode(model)
    shape_signals(model)
    forget_stated_sizes(model.graph)
    model = infer(model)
    model = infer(model) if untangle_pads(model) else model
    tried = trial_shapes(model)
    reveal_broadcasts(model, tried)
    insert_checks(model.graph, large)
    vectors = vectors if suits_kernels(model, large) else None
    model = infer(mend(infer(model), written_for, for_kernels=bool(vectors)))
    weights.restore(model.graph, large)
    kernels = place_kernels(model, vectors, tried) if vectors else []

    for node in all_nodes(model.graph):  # a node's name becomes the location in the compiler's messages
        node.name = located(node)
    context = ir.Context()
    context.enable_multithreading(False)  # a pass on another thread would wait for ever for Python's lock
    info = onnx_importer.ModelInfo(model)
    module = info.create_module(context=context).operation
    onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    declare(module, model.graph)
    module.verify()
    check_lowerable(module, HONOURED)
    assert_sizes(module)
    define_kernels(module, kernels)
    define_checks(module)
    with Path("model.mlirbc").open("wb") as file:
        module.write_bytecode(file)


if __name__ == "__main__":
    request, refusal = json.loads(Path("request.json").read_bytes()), Path("refusal.json")
    try:
        convert(Path(request["path"]), request["shapes"], request["vectors"] and Vectors(**request["vectors"]))
    except Unsupported as error:
        refusal.write_text(json.dumps({"unsupported": error.nodes}))
    except Refused as error:
        refusal.write_text(json.dumps({"refused": [vars(refused) for refused in error.refusals]}))
    except (InvalidModel, *LIBRARY_ERRORS) as error:
        refusal.write_text(json.dumps({"invalid": str(error)}))
