"""Our own kernels, for the heavy layers of a model on a host. With open sizes, IREE's code is many times slower.

They come after the checks and the mending, so a kernel's operands have been checked as its node's were. takers.py says
which module picks each operator, fusion.py adds the nodes that follow, and dispatch.py puts the code in the module.
"""

import math

import onnx
from mend.builder import Scope, Site
from prepare import OLDEST_OPSET, opset
from weights import tensors

from .dispatch import Kernel, Vectors
from .moves import transpose
from .rewrite import Job, Rewrite
from .takers import TAKERS

FEWEST_WEIGHTS = 1 << 14  # in a model; with fewer, kernels gain less than they cost to compile


def suits_kernels(model: onnx.ModelProto, lifted: list[onnx.TensorProto]) -> bool:
    weights = sum(math.prod(tensor.dims) for tensor in (*tensors(model.graph), *lifted))
    return weights >= FEWEST_WEIGHTS and opset(model) >= OLDEST_OPSET


def place_kernels(model: onnx.ModelProto, vectors: Vectors, tried: dict[str, list[int]]) -> list[Kernel]:
    """Takes a model whose shapes have been inferred, and returns the kernels to which its new nodes refer."""
    job = Job(vectors, tried)
    place_in(Rewrite(Scope(model.graph, opset(model), opset(model)).inner(model.graph), job, None))
    return job.kernels


def place_in(rewrite: Rewrite) -> None:
    scope = rewrite.scope
    for position, node in enumerate(rewrite.original):
        if position in rewrite.fused:
            continue
        for body in node.attribute:
            if body.HasField("g"):
                place_in(Rewrite(scope.inner(body.g), rewrite.job, rewrite))
        site = Site(scope, node)
        takers = TAKERS.get(node.op_type, []) if not node.domain and site.result.is_ranked else []
        if not any(take(rewrite, site) for take in takers):
            scope.nodes.append(node)
    rewrite.close(transpose)
