"""Asserts that open sizes agree in Concat and in MatMul's batches, where IREE would go out of bounds without a word."""

from collections.abc import Iterator

from iree.compiler import ir
from program import dimensions, integer, kind, operators


def agreeing(op: ir.Operation) -> Iterator[tuple[ir.Value, int]]:
    """Each operand and axis, counted from the last, whose size must be that of the first operand but may not be."""
    if kind(op) not in ("Concat", "MatMul"):
        return
    first, *others = op.operands
    own = dimensions(first.type)
    for other in others:
        dims = dimensions(other.type)
        for axis in range(-min(len(own), len(dims)), 0):
            sizes = (own[axis], dims[axis])
            if kind(op) == "MatMul":
                bound = axis < -2 and "1" not in sizes
            else:
                bound = (axis - integer(op, "axis")) % len(own) != 0
            if bound and "?" in sizes:
                yield other, axis


def size_of(tensor: ir.Value, axis: int) -> ir.Value:
    number = ir.Type.parse("!torch.int")
    position = {"value": ir.Attribute.parse(f"{axis % len(dimensions(tensor.type))} : i64")}
    constant = ir.Operation.create("torch.constant.int", [number], [], position)
    return ir.Operation.create("torch.aten.size.int", [number], [tensor, constant.result]).result


def assert_sizes(module: ir.Operation) -> None:
    for op in operators(module):
        for other, axis in agreeing(op):
            with ir.InsertionPoint(op), op.location:
                sizes = [size_of(op.operands[0], axis), size_of(other, axis)]
                equal = ir.Operation.create("torch.aten.eq.int", [ir.Type.parse("!torch.bool")], sizes)
                message = ir.StringAttr.get(f"the operands of a {kind(op)} differ in a size that is not broadcast")
                ir.Operation.create("torch.runtime.assert", [], [equal.result], {"message": message})
