"""Finds the operators that IREE cannot compile, all of them at once."""

from collections.abc import Iterator

import onnx
from iree.compiler import ir, passmanager
from program import kind, operators, replace

LOWER = "builtin.module(func.func(convert-torch-onnx-to-torch))"
PARTLY_SUPPORTED_DOMAIN = "com.microsoft"


class Unsupported(Exception):
    """Holds the names of the nodes, by their operator."""

    def __init__(self, nodes: dict[str, list[str]]) -> None:
        super().__init__()
        self.nodes = nodes


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


def check_known(model: onnx.ModelProto) -> None:
    """Refuses operators that ONNX does not define, and gives each node a name to be reported by."""
    typed = {value.name for value in (*model.graph.value_info, *model.graph.output)}
    unknown: dict[str, list[str]] = {}
    for node in all_nodes(model.graph):
        node.name = node.name or next(iter(node.output), "")
        node.domain = "" if node.domain == "ai.onnx" else node.domain
        if onnx.defs.has(node.op_type, node.domain):
            continue
        if node.domain != PARTLY_SUPPORTED_DOMAIN or not typed.issuperset(node.output):
            unknown.setdefault(f"{node.domain}.{node.op_type}".lstrip("."), []).append(node.name)
    if unknown:
        raise Unsupported(unknown)


def first_failure(module: ir.Operation) -> ir.Location | None:
    try:
        passmanager.PassManager.parse(LOWER, module.context).run(module.clone(ip=False))
    except ir.MLIRError as error:
        return error.error_diagnostics[-1].location
    return None


def check_lowerable(module: ir.Operation) -> None:
    """The compiler stops at the first operator that it lacks. Each one found is cut out, so that the next shows."""
    failed: dict[str, list[str]] = {}
    while (place := first_failure(module)) is not None:
        op = next((op for op in operators(module) if op.location == place), None)
        if op is None:
            break  # the compiler will say what is wrong
        failed.setdefault(kind(op), []).append(ir.NameLoc(place).name_str.partition(" in node ")[2])
        with ir.InsertionPoint(op), op.location:
            replace(op, ir.Operation.create("builtin.unrealized_conversion_cast", [r.type for r in op.results]))
    if failed:
        raise Unsupported(failed)
