"""A graph while kernels take the place of its nodes.

Kernels want an image's channels last, and ONNX has them second. So a value may have a twin in that order:

    x -> Transpose -> kernel -> Add -> kernel -> Transpose -> y
                            \\-> Transpose, which nothing reads

Each twin is transposed back under its value's own name, for any node that cannot take it. What is not read is dropped.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from mend.builder import Scope, Shape, Site, Value, new_name
from onnx import helper, numpy_helper
from prepare import run_node
from program import KERNEL
from support import all_graphs

from .dispatch import Kernel, Size, Vectors

# The operators that stand between a file's weights and their layer.
FOLDED = {
    *("Identity", "Cast", "Transpose", "Reshape", "Squeeze", "Unsqueeze", "Gather", "Slice", "Split", "Concat"),
    *("Add", "Sub", "Mul", "Div", "QuantizeLinear", "DequantizeLinear"),
}


def channels_last(rank: int) -> list[int]:
    return [0, *range(2, rank), 1]


def read_by(node: onnx.NodeProto) -> list[str]:
    bodies = [graph for attribute in node.attribute if attribute.HasField("g") for graph in all_graphs(attribute.g)]
    inner = [name for body in bodies for inside in body.node for name in inside.input]
    return [*node.input, *inner, *(output.name for body in bodies for output in body.output)]


def sizes(x: Value, operand: int = 0) -> list[Size]:
    return [("size", operand, axis) if size is None else size for axis, size in enumerate(x.shape)]


def follows(stated: Shape, shape: list[Size]) -> bool:
    """Whether a result's type claims no more than the operands show. Its memory has the sizes that it claims."""
    return len(stated) == len(shape) and all(n in (None, size) for n, size in zip(stated, shape, strict=True))


@dataclass
class Job:
    """What the graphs of a model share."""

    vectors: Vectors
    tried: dict[str, list[int]]  # the shapes in a trial with every size fixed
    kernels: list[Kernel] = field(default_factory=list)


class Rewrite:
    def __init__(self, scope: Scope, job: Job, outer: "Rewrite | None") -> None:
        self.scope, self.job, self.outer, self.vectors = scope, job, outer, job.vectors
        self.original = list(scope.graph.node)
        self.twins: dict[str, Value] = {}
        self.made: dict[str, Value] = {}  # by what they are made of, so that none is made twice
        self.fused: set[int] = set()  # the positions of nodes that a kernel has taken in
        self.unstored: set[str] = set()  # values inside a kernel, of which only the sizes are right
        self.varying: set[str] = set()  # values that have turned out not to be constants
        self.spare: set[str] = set()  # the results of nodes that may be dropped
        self.writer = {name: position for position, node in enumerate(self.original) for name in node.output}
        self.readers: dict[str, list[int]] = defaultdict(list)
        for position, node in enumerate(self.original):
            if node.op_type == "Constant" and node.attribute[0].name == "value":
                scope.know(node.output[0], node.attribute[0].t)
                self.spare.add(node.output[0])
            for name in read_by(node):
                self.readers[name].append(position)

    def add(
        self,
        site: Site,
        operator: str,
        operands: Sequence[Value | None],
        element: int,
        shape: Shape,
        **attributes: Any,  # noqa: ANN401
    ) -> Value:
        result = Value(site, new_name())
        self.scope.types[result.name] = helper.make_tensor_type_proto(element, shape)
        self.scope.graph.value_info.append(helper.make_value_info(result.name, result.type))
        self.scope.nodes.append(
            site.part(operator, [x.name if x else "" for x in operands], [result.name], **attributes)
        )
        return result

    def source(self, x: Value, *operators: str) -> Site | None:
        """The node that makes a value, if it has one of the operators and its operands are stored."""
        if x.name not in self.writer:
            return self.outer.source(x, *operators) if self.outer else None
        site = Site(self.scope, self.original[self.writer[x.name]])
        if site.node.domain or self.unstored.intersection(site.node.input):
            return None
        if site.operator == "Identity" or (site.operator == "Cast" and site[0].element == x.element):
            return self.source(site[0], *operators)
        return site if site.operator in operators else None

    def origin(self, x: Value) -> str:
        """The first name of a value that is copied."""
        node = self.original[self.writer[x.name]] if x.name in self.writer else None
        if not node or node.op_type not in ("Identity", "Cast") or node.input[0] in self.unstored:
            return x.name
        return self.origin(given) if (given := Value(x.site, node.input[0])).element == x.element else x.name

    def number(self, x: Value) -> float | None:
        """That of a constant with one element."""
        is_single = x.is_ranked and all(size == 1 for size in x.shape)
        return float(array.item()) if is_single and (array := self.constant(x)) is not None else None

    def constant(self, x: Value) -> np.ndarray | None:
        """Also works out one that nodes make of constants. They stay for any reader that is no kernel."""
        if x.name in self.scope.constants:
            return x.constant
        if x.name not in self.writer:
            return self.outer.constant(x) if self.outer else None
        node = self.original[self.writer[x.name]]
        if x.name in self.varying or node.domain or node.op_type not in FOLDED:
            return None
        known = {}
        for name in filter(None, node.input):
            if (array := self.constant(Value(x.site, name))) is None:
                self.varying.add(x.name)
                return None
            known[name] = array
        for name, array in zip(node.output, run_node(node, known, max(self.scope.opset, 19)), strict=True):
            self.scope.know(name, numpy_helper.from_array(array, name))
        self.spare.update(node.output)
        return x.constant

    def softmax_input(self, x: Value) -> Value | None:
        """What a value is the softmax of, along the last axis. An upgrade puts an old one between two reshapes."""
        if softmax := self.source(x, "Softmax"):
            return softmax[0] if x.is_ranked and softmax.get("axis", -1) in (-1, len(x.shape) - 1) else None
        if not (reshape := self.source(x, "Reshape")) or not (rows := self.softmax_input(reshape[0])):
            return None
        flatten, shape = self.source(rows, "Flatten"), self.source(reshape[1], "Shape")
        if not flatten or not shape or shape.given or shape[0].name != flatten[0].name or not flatten[0].is_ranked:
            return None
        return flatten[0] if flatten.get("axis", 1) in (-1, len(flatten[0].shape) - 1) else None

    def call(self, site: Site, kernel: Kernel, operands: list[Value], element: int, shape: Shape) -> Value:
        self.job.kernels.append(kernel)
        return self.add(site, KERNEL, operands, element, shape, number=len(self.job.kernels) - 1)

    def last(self, x: Value, rank: int) -> Value:
        """A value with its channels last. A constant may have a lower rank, and is then broadcast."""
        if x.name in self.twins:
            return self.twins[x.name]
        order = channels_last(rank)
        if (array := x.constant) is not None:
            return x.site.constant(array.reshape((1,) * (rank - array.ndim) + array.shape).transpose(order))
        if x.name not in self.made:
            self.made[x.name] = self.add(x.site, "Transpose", [x], x.element, [x.shape[i] for i in order], perm=order)
        return self.made[x.name]

    def give(self, site: Site, name: str, result: Value, *, twin: bool) -> None:
        """Defines one of the model's own values."""
        self.spare.add(name)
        if twin:
            self.twins[name], order = result, np.argsort(channels_last(len(result.shape))).tolist()
            self.scope.nodes.append(site.part("Transpose", [result.name], [name], perm=order))
        else:
            self.scope.nodes.append(site.part("Identity", [result.name], [name]))

    def close(self, transpose: Callable[["Rewrite", Site], bool]) -> None:
        """Takes who may take the transposes that are still read, of which most are those of twins."""
        graph, kept = self.scope.graph, []
        read = {output.name for output in graph.output}
        for node in reversed(self.scope.nodes):
            if not self.spare.issuperset(node.output) or read.intersection(node.output):
                kept.append(node)
                read.update(read_by(node))
        self.scope.nodes = []
        for node in reversed(kept):
            if node.op_type != "Transpose" or node.domain or not transpose(self, Site(self.scope, node)):
                self.scope.nodes.append(node)
        self.scope.close()
        for position in reversed(range(len(graph.initializer))):
            if graph.initializer[position].name not in read:
                del graph.initializer[position]
