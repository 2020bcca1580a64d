"""Puts kernels into the module. Each is a dispatch function, and arithmetic on sizes that its caller does."""

from dataclasses import dataclass, field
from typing import TypeAlias

from guard import fill
from iree.compiler import ir
from program import KERNEL, builtin_type, dimensions, integer, operators, replace

from .llvm import Code, Value

# A dispatch has room for 32 bindings and 64 sizes.
MOST_OPERANDS, MOST_AXES = 16, 5

# A number, an operand's size as ("size", operand, axis), or one of arith's operations on two others.
Size: TypeAlias = "int | tuple[str, Size, Size]"


def times(*sizes: Size) -> Size:
    total: Size = 1
    for size in sizes:
        total = total * size if isinstance(total, int) and isinstance(size, int) else ("muli", total, size)
    return total


def pieces(size: Size, piece: Size) -> Size:
    if isinstance(size, int) and isinstance(piece, int):
        return -(-size // piece)
    return ("divui", ("addi", size, plus(piece, -1)), piece)


def plus(a: Size, b: Size) -> Size:
    return a + b if isinstance(a, int) and isinstance(b, int) else ("addi", a, b)


def share(size: Size, most: int, unit: int) -> Size:
    """The length of the fewest equal pieces that are no longer than most. It and most are multiples of unit."""
    some = max(size, 1) if isinstance(size, int) else ("maxsi", size, 1)
    return times(pieces(pieces(some, pieces(some, most)), unit), unit)


@dataclass
class Vectors:
    """A processor's vector registers."""

    lanes: int  # of 32 bits
    registers: int
    pairs: bool  # an instruction multiplies 16-bit values and adds the products in pairs
    dot: str  # the best one that does so with four bytes: "vnni", "dotprod", "i8mm" or ""

    @property
    def fuses(self) -> bool:
        """Whether it multiplies and adds with one rounding, as all do but an x86-64 before AVX2."""
        return self.lanes > 4 or not self.pairs


@dataclass
class Kernel:
    """Its bindings are its node's operands, and then the result."""

    name: str
    shape: list[Size]  # of the result
    work: Size = 1  # workgroups
    code: Code = field(default_factory=Code)
    sizes: list[Size] = field(default_factory=list)  # which the caller passes
    equal: list[tuple[Size, Size, str]] = field(default_factory=list)  # which the caller asserts, each with a sentence

    def size(self, size: Size) -> Value:
        """Must be called outside any loop."""
        if isinstance(size, int):
            return self.code.constant(size)
        if size not in self.sizes:
            self.sizes.append(size)
        return self.code.size(self.sizes.index(size))


def fields(kernel: Kernel, op: ir.Operation) -> dict[str, object]:
    """Those of kernel.mlir, but for the name."""
    types = [builtin_type(operand.type) for operand in op.operands]
    lines = [f"%in{i} = torch_c.to_builtin_tensor %arg{i} : {x.type} -> {types[i]}" for i, x in enumerate(op.operands)]
    known: dict[Size, str] = {}

    def compute(size: Size) -> str:
        if size not in known:
            if isinstance(size, int):
                text = f"arith.constant {size} : index"
            elif size[0] == "size" and isinstance(size[1], int):
                text = f"tensor.dim %in{size[1]}, {compute(size[2])} : {types[size[1]]}"
            else:
                text = f"arith.{size[0]} {compute(size[1])}, {compute(size[2])} : index"
            known[size] = f"%size{len(known)}"
            lines.append(f"{known[size]} = {text}")
        return known[size]

    def sized(torch_type: ir.Type, shape: list[Size]) -> str:
        sizes = [compute(size) for size, dim in zip(shape, dimensions(torch_type), strict=True) if dim == "?"]
        return builtin_type(torch_type) + (f"{{{', '.join(sizes)}}}" if sizes else "")

    operands = [
        sized(x.type, [("size", i, axis) for axis in range(len(dimensions(x.type)))]) for i, x in enumerate(op.operands)
    ]
    result, work, passed = sized(op.result.type, kernel.shape), compute(kernel.work), list(map(compute, kernel.sizes))
    for i, (a, b, sentence) in enumerate(kernel.equal):
        lines.append(f"%equal{i} = arith.cmpi eq, {compute(a)}, {compute(b)} : index")
        lines.append(f"cf.assert %equal{i}, {ir.StringAttr.get(sentence, op.context)}")
    lines += [f"%word{i} = arith.index_cast {size} : index to i32" for i, size in enumerate(passed)]
    return {
        "constants": len(passed),
        "bindings": ", ".join(["#hal.pipeline.binding<storage_buffer, ReadOnly>"] * len(types)),
        "body": kernel.code.text(),
        "parameters": ", ".join(f"%arg{i}: {x.type}" for i, x in enumerate(op.operands)),
        "measure": "\n".join(lines),
        "work": work,
        "arguments": ", ".join([*(f"%word{i}" for i in range(len(passed))), *(f"%in{i}" for i in range(len(types)))]),
        "argument_types": ", ".join(["i32"] * len(passed) + operands),
        "sized_result": result,
        "result": builtin_type(op.result.type),
        "torch_result": str(op.result.type),
    }


def define_kernels(module: ir.Operation, kernels: list[Kernel]) -> None:
    """Leaves an operator for each call, as define_checks expects. Layers that differ only in weights share a kernel."""
    defined: dict[str, str] = {}
    for op in operators(module, KERNEL):
        kernel = kernels[integer(op, "number")]
        parts = fields(kernel, op)
        if (key := repr(parts)) not in defined:
            defined[key] = f"{kernel.name}_{len(defined)}"
            definitions = ir.Module.parse(fill("kernel.mlir", name=defined[key], **parts), module.context)
            for definition in list(definitions.body):
                module.regions[0].blocks[0].append(definition)
        with ir.InsertionPoint(op), op.location:
            named = {"name": ir.StringAttr.get(f"call_{defined[key]}")}
            replace(op, ir.Operation.create("torch.operator", [op.result.type], list(op.operands), named))
