"""A small assembler for the nodes that take another's place.

A rule looks at one node, its Site, and returns None to keep it or else the values of its outputs:

    @rule("Softsign")
    def softsign(site: Site) -> Value:
        return site[0] / (site.op("Abs", site[0]) + 1)

Each new node has its shape inferred at once, and goes through the rules in turn, so a rule may use operators that need
mending themselves. A node of its own operator goes only through the rules after it, or there would be no end.
"""

import itertools
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper, shape_inference
from prepare import InvalidModel
from support import Refusal, Refused, located

Array = np.ndarray[Any, Any]
Operand: TypeAlias = "Value | ArrayLike | None"  # None leaves one out, and an array or a number is a constant
Setting: TypeAlias = Any  # an attribute's value, whose type only its operator's schema knows
Shape = list[int | None]
Rule = Callable[["Site"], "Value | Sequence[Value] | None"]
RULES: dict[str, list[Rule]] = {}
NUMBERS = itertools.count()


def new_name() -> str:
    return f"ireego.mend.{next(NUMBERS)}"


def rule(operators: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        for operator in operators.split():
            RULES.setdefault(operator, []).append(function)
        return function

    return register


@dataclass
class Scope:
    """What is known of the values that a graph can see, and its nodes so far."""

    graph: onnx.GraphProto
    opset: int
    written_for: int  # the opset before the upgrade
    for_kernels: bool = False  # our own come next, and want some operators in other terms than IREE does
    types: ChainMap[str, onnx.TypeProto] = field(default_factory=ChainMap)
    constants: ChainMap[str, onnx.TensorProto] = field(default_factory=ChainMap)
    refusals: list[Refusal] = field(default_factory=list)
    nodes: list[onnx.NodeProto] = field(default_factory=list)

    def inner(self, graph: onnx.GraphProto) -> "Scope":
        scope = replace(self, graph=graph, types=self.types.new_child(), constants=self.constants.new_child(), nodes=[])
        scope.types.update({value.name: value.type for value in (*graph.input, *graph.value_info, *graph.output)})
        for tensor in graph.initializer:
            scope.know(tensor.name, tensor)
        return scope

    def know(self, name: str, tensor: onnx.TensorProto) -> None:
        self.types[name], self.constants[name] = helper.make_tensor_type_proto(tensor.data_type, tensor.dims), tensor

    def add(self, node: onnx.NodeProto, first_rule: int = 0) -> None:
        """Appends the node, or what the first rule that applies makes of it."""
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            self.know(node.output[0], node.attribute[0].t)
        site = Site(self, node)
        for mend in RULES.get(site.operator, [])[first_rule:]:
            site.next_rule = RULES[site.operator].index(mend) + 1
            if (results := mend(site)) is not None:
                for name, value in zip(node.output, [results] if isinstance(results, Value) else results, strict=False):
                    if name:
                        self.nodes.append(site.part("Identity", [value.name], [name]))
                return
        self.nodes.append(node)

    def close(self) -> None:
        del self.graph.node[:]
        self.graph.node.extend(self.nodes)


@dataclass
class Value:
    site: "Site"
    name: str

    @property
    def type(self) -> onnx.TypeProto:
        return self.site.scope.types.get(self.name, onnx.TypeProto())

    @property
    def element(self) -> int:
        return int(self.type.tensor_type.elem_type)

    @property
    def dtype(self) -> np.dtype[Any]:
        if not self.element:
            self.site.refuse("the type of an operand is not known")
        dtype: np.dtype[Any] = helper.tensor_dtype_to_np_dtype(self.element)
        return dtype

    @property
    def is_ranked(self) -> bool:
        return bool(self.type.tensor_type.HasField("shape"))

    @property
    def shape(self) -> Shape:
        if not self.is_ranked:
            self.site.refuse("the rank of an operand is not known", sizes=True)
        return [dim.dim_value if dim.HasField("dim_value") else None for dim in self.type.tensor_type.shape.dim]

    @property
    def constant(self) -> Array | None:
        tensor = self.site.scope.constants.get(self.name)
        return None if tensor is None else numpy_helper.to_array(tensor)

    def size(self, axis: int) -> "Value":
        """As a list of one number, which is a constant unless the size is open."""
        if (known := self.shape[axis]) is not None:
            return self.site.constant([known])
        return self.site.op("Gather", self.site.op("Shape", self), [axis % len(self.shape)])

    def places(self, axis: int) -> "Value":
        """The indices along an axis."""
        return self.site.op("Range", 0, self.site.op("Squeeze", self.size(axis)), 1).declare([self.shape[axis]])

    def declare(self, shape: Shape) -> "Value":
        """States sizes that inference cannot find."""
        self.site.scope.types[self.name] = helper.make_tensor_type_proto(self.element, shape)
        self.site.scope.graph.value_info.append(helper.make_value_info(self.name, self.type))
        return self

    def cast(self, element: int) -> "Value":
        return self if element == self.element else self.site.op("Cast", self, to=element)

    def along(self, axis: int, rank: int) -> "Value":
        """Shapes a list to broadcast along one axis of a tensor. After an Unsqueeze, ONNX would still infer a list."""
        return self.site.op("Reshape", self, [-1 if i == axis % rank else 1 for i in range(rank)])

    def like(self, other: Operand) -> "Value":
        return other if isinstance(other, Value) else self.site.constant(np.asarray(other, self.dtype))

    def __add__(self, other: Operand) -> "Value":
        return self.site.op("Add", self, self.like(other))

    def __sub__(self, other: Operand) -> "Value":
        return self.site.op("Sub", self, self.like(other))

    def __mul__(self, other: Operand) -> "Value":
        return self.site.op("Mul", self, self.like(other))

    def __truediv__(self, other: Operand) -> "Value":
        return self.site.op("Div", self, self.like(other))

    def __lt__(self, other: Operand) -> "Value":
        return self.site.op("Less", self, self.like(other))

    def __gt__(self, other: Operand) -> "Value":
        return self.site.op("Greater", self, self.like(other))


class Site:
    def __init__(self, scope: Scope, node: onnx.NodeProto) -> None:
        self.scope, self.node, self.next_rule = scope, node, 0
        self.operator = node.op_type  # IREE too goes by this alone, whatever the domain
        self.given: dict[str, Any] = {attribute.name: plain(attribute) for attribute in node.attribute}

    def __getitem__(self, position: int) -> Value:
        return Value(self, self.node.input[position])

    def optional(self, position: int) -> Value | None:
        return self[position] if any(self.node.input[position : position + 1]) else None

    @property
    def inputs(self) -> list[Value | None]:
        return [self.optional(position) for position in range(len(self.node.input))]

    @property
    def result(self) -> Value:
        return Value(self, self.node.output[0])

    def get(self, name: str, default: Setting = None) -> Setting:
        return self.given.get(name, default)

    def without(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in self.given.items() if name not in names}

    def refuse(self, what: str, *, sizes: bool = False) -> NoReturn:
        """sizes says that fixing those of the inputs may be enough."""
        raise Refused([Refusal(self.node.doc_string or self.operator, self.node.name, what, sizes)])

    def constant(self, value: ArrayLike) -> Value:
        tensor = numpy_helper.from_array(np.asarray(value), new_name())
        self.scope.graph.initializer.append(tensor)
        self.scope.know(tensor.name, tensor)
        return Value(self, tensor.name)

    def part(self, operator: str, inputs: list[str], outputs: list[str], **attributes: Setting) -> onnx.NodeProto:
        """A node that messages will name as they would this one."""
        return helper.make_node(operator, inputs, outputs, self.node.name, self.node.doc_string, **attributes)

    def op(self, operator: str, *operands: Operand, **attributes: Setting) -> Value:
        return self.ops(1, operator, *operands, **attributes)[0]

    def ops(self, count: int, operator: str, *operands: Operand, **attributes: Setting) -> list[Value]:
        scope = self.scope
        if scope.opset < 17:
            self.refuse(f"opset {scope.opset}, from which ONNX cannot upgrade this model")
        names = ["" if x is None else (x if isinstance(x, Value) else self.constant(x)).name for x in operands]
        while not names[-1]:
            names.pop()
        outputs = [new_name() for _ in range(count)]
        node = self.part(operator, names, outputs, **attributes)
        types = {name: scope.types.get(name, onnx.TypeProto()) for name in names}
        data = {name: scope.constants[name] for name in names if name in scope.constants}
        schema = onnx.defs.get_schema(operator, scope.opset)
        try:
            scope.types.update(shape_inference.infer_node_outputs(schema, node, types, data))
        except (shape_inference.InferenceError, onnx.checker.ValidationError) as error:
            raise InvalidModel(f"{located(node)}: {error}") from error
        scope.add(node, self.next_rule if operator == self.operator else 0)
        return [Value(self, name) for name in outputs]

    def again(self, *operands: Operand, **attributes: Setting) -> list[Value]:
        """The same operator, with as many outputs."""
        return self.ops(len(self.node.output), self.node.op_type, *operands, **attributes)

    def join(self, *parts: Operand, axis: int = 0) -> Value:
        return self.op("Concat", *parts, axis=axis)

    def full(self, like: Value, number: float, *sizes: Operand) -> Value:
        """Each size is a Value from size(), or a list of numbers."""
        lists = [size if isinstance(size, Value) else self.constant(np.asarray(size)) for size in sizes]
        shape = [n for size in lists for n in ([None] if size.constant is None else size.constant.tolist())]
        fill = numpy_helper.from_array(np.array([number], like.dtype))
        return self.op("ConstantOfShape", self.join(*lists), value=fill).declare(shape)

    def loop(self, count: Value, start: list[Value], step: Callable[[Value, list[Value]], list[Value]]) -> list[Value]:
        """Calls step once, with a trip's number and the carried values, and puts the nodes that it adds in a Loop."""
        number, going = self.constant(0), self.constant(True)
        formal = [helper.make_value_info(new_name(), x.type) for x in (number, going, *start)]
        outer, body = self.scope, helper.make_graph([], "step", formal, [])
        self.scope = outer.inner(body)
        number, still_going, *carried = (Value(self, value.name) for value in formal)
        results = [self.op("Identity", x) for x in (still_going, *step(number, carried))]
        body.output.extend(helper.make_value_info(x.name, f.type) for x, f in zip(results, formal[1:], strict=True))
        self.scope.close()
        self.scope = outer
        operands, ends = [x.name for x in (self.op("Squeeze", count), going, *start)], [new_name() for _ in start]
        outer.nodes.append(self.part("Loop", operands, ends, body=body))
        outer.types.update({end: first.type for end, first in zip(ends, start, strict=True)})
        return [Value(self, end).declare(first.shape) for end, first in zip(ends, start, strict=True)]


def plain(attribute: onnx.AttributeProto) -> Setting:
    value = helper.get_attribute_value(attribute)
    if attribute.type == onnx.AttributeProto.STRINGS:
        return [text.decode(errors="replace") for text in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value
