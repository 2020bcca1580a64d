"""Keeps IREE from computing a wrong answer: each node that it would get wrong is put in other terms, or refused.

The modules here hold the rules, by family of operators. honoured.py then lets through only what IREE is known to read.
"""

import onnx
from prepare import opset
from support import Refused

from . import (  # noqa: F401
    arithmetic,
    control,
    detection,
    halves,
    movement,
    normalisation,
    quantised,
    recurrent,
    resampling,
    scatters,
    spectra,
    transposed,
    unsigned,
    windows,
)
from .builder import Scope
from .honoured import find_unhonoured


def mend(model: onnx.ModelProto, written_for: int, *, for_kernels: bool = False) -> onnx.ModelProto:
    """Takes a model whose shapes have been inferred."""
    outermost = Scope(model.graph, opset(model), written_for, for_kernels)
    mend_graph(outermost.inner(model.graph))
    if refusals := outermost.refusals + find_unhonoured(model):
        raise Refused(refusals)
    return model


def mend_graph(scope: Scope) -> None:
    for node in scope.graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                mend_graph(scope.inner(attribute.g))
        try:
            scope.add(node)
        except Refused as error:
            scope.refusals += error.refusals
    scope.close()
