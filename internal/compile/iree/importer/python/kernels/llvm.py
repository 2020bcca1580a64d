"""A small assembler for MLIR's LLVM dialect, which IREE passes on to LLVM as it stands.

Arithmetic on a Value emits its instruction. A number beside one becomes a constant of its type, in every lane.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

INDEX, POINTER = "i64", "!llvm.ptr"
UNALIGNED = "<{alignment = 1 : i64}>"


def vector(lanes: int, element: str = "f32") -> str:
    return f"vector<{lanes}x{element}>"


def element_of(kind: str) -> str:
    return kind.rstrip(">").rpartition("x")[2]


def element_for(dtype: np.dtype[Any]) -> str:
    return f"{'f' if dtype.kind == 'f' else 'i'}{8 * dtype.itemsize}"


@dataclass
class Value:
    code: "Code"
    name: str
    kind: str

    def __str__(self) -> str:
        return self.name

    @property
    def is_real(self) -> bool:
        return element_of(self.kind) == "f32"

    @property
    def lanes(self) -> int:
        return int(self.kind.removeprefix("vector<").partition("x")[0])

    def of(self, element: str) -> str:
        """The type with as many lanes of another element."""
        return self.kind.replace(element_of(self.kind), element)

    def like(self, other: "Value | float") -> "Value":
        return other if isinstance(other, Value) else self.code.constant(other, self.kind)

    def apply(self, instruction: str, other: "Value | float") -> "Value":
        return self.code.define(self.kind, f"llvm.{instruction} {self}, {self.like(other)} : {self.kind}")

    def call(self, intrinsic: str, *others: "Value | float") -> "Value":
        operands = [self, *map(self.like, others)]
        return self.code.define(
            self.kind, f"llvm.intr.{intrinsic}({names(operands)}) : ({kinds(operands)}) -> {self.kind}"
        )

    def instruction(self, name: str, kind: str, *others: "Value") -> "Value":
        """One of a processor's own intrinsics."""
        operands = [self, *others]
        text = f'llvm.call_intrinsic "llvm.{name}"({names(operands)}) : ({kinds(operands)}) -> {kind}'
        return self.code.define(kind, text)

    def convert(self, instruction: str, kind: str) -> "Value":
        return self.code.define(kind, f"llvm.{instruction} {self} : {self.kind} to {kind}")

    def __add__(self, other: "Value | float") -> "Value":
        return self.apply("fadd" if self.is_real else "add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self.apply("fsub" if self.is_real else "sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self.apply("fmul" if self.is_real else "mul", other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self.apply("fdiv", other)

    def __floordiv__(self, other: "Value | int") -> "Value":
        return self.apply("udiv", other)

    def __mod__(self, other: "Value | int") -> "Value":
        return self.apply("urem", other)

    def __lt__(self, other: "Value | float") -> "Value":
        """Integers compare without a sign, so a negative place is not below any size."""
        comparison = 'fcmp "olt"' if self.is_real else 'icmp "ult"'
        return self.code.define(self.of("i1"), f"llvm.{comparison} {self}, {self.like(other)} : {self.kind}")

    def choose(self, yes: "Value", no: "Value | float") -> "Value":
        return self.code.define(yes.kind, f"llvm.select {self}, {yes}, {yes.like(no)} : {self.kind}, {yes.kind}")

    def at_most(self, limit: "Value | float") -> "Value":
        """A NaN stays one, here and in at_least."""
        return (self.like(limit) < self).choose(self.like(limit), self)

    def at_least(self, limit: "Value | float") -> "Value":
        return (self < limit).choose(self.like(limit), self)

    def spread(self, lanes: int) -> "Value":
        kind, first = vector(lanes, self.kind), self.code.constant(0)
        one = self.code.define(
            kind, f"llvm.insertelement {self}, {self.code.constant(0, kind)}[{first} : i64] : {kind}"
        )
        return one.pick([0] * lanes)

    def pick(self, lanes: Iterable[int], other: "Value | None" = None) -> "Value":
        """The other's lanes are numbered after this one's."""
        chosen = list(lanes)
        text = f"llvm.shufflevector {self}, {other or self} {chosen} : {self.kind}"
        return self.code.define(vector(len(chosen), element_of(self.kind)), text)

    def widen(self, lanes: int) -> "Value":
        """Adds lanes of zeros."""
        return self.pick([min(lane, self.lanes) for lane in range(lanes)], self.like(0))

    def across(self, combine: Callable[["Value", "Value"], "Value"]) -> "Value":
        """Combines the lanes, whose count is a power of two, into one number."""
        x = self
        while (lanes := x.lanes) > 1:
            x = combine(x.pick(range(lanes // 2)), x.pick(range(lanes // 2, lanes)))
        return x.convert("bitcast", element_of(x.kind))


@dataclass
class Memory:
    """A pointer, and the type of the elements in which it counts."""

    pointer: Value
    element: str

    def __add__(self, offset: Value | int) -> "Memory":
        code = self.pointer.code
        text = (
            f"llvm.getelementptr {self.pointer}[{code.index(offset)}] : ({POINTER}, i64) -> {POINTER}, {self.element}"
        )
        return Memory(code.define(POINTER, text), self.element)

    def load(self, kind: str = "") -> Value:
        kind = kind or self.element
        return self.pointer.code.define(kind, f'"llvm.load"({self.pointer}) {UNALIGNED} : ({POINTER}) -> {kind}')

    def of(self, element: str) -> "Memory":
        return Memory(self.pointer, element)

    def load_some(self, mask: Value, others: Value) -> Value:
        """Touches no lane outside the mask."""
        operands = [self.pointer, mask, others]
        text = f'"llvm.intr.masked.load"({names(operands)}) {UNALIGNED} : ({kinds(operands)}) -> {others.kind}'
        return mask.code.define(others.kind, text)

    def store_some(self, mask: Value, x: Value) -> None:
        operands = [x, self.pointer, mask]
        x.code.lines.append(f'"llvm.intr.masked.store"({names(operands)}) {UNALIGNED} : ({kinds(operands)}) -> ()')

    def prefetch(self) -> None:
        """The address need not be a valid one."""
        properties = "<{rw = 0 : i32, hint = 2 : i32, cache = 1 : i32}>"
        self.pointer.code.lines.append(f'"llvm.intr.prefetch"({self.pointer}) {properties} : ({POINTER}) -> ()')

    def store(self, x: Value) -> None:
        x.code.lines.append(f'"llvm.store"({x}, {self.pointer}) {UNALIGNED} : ({x.kind}, {POINTER}) -> ()')


def names(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)


def kinds(values: Sequence[Value]) -> str:
    return ", ".join(value.kind for value in values)


class Code:
    """The body of one dispatch function, whose arguments are those of IREE's executable library ABI."""

    def __init__(self) -> None:
        self.entry: list[str] = []  # constants and the stack, which every block can see
        self.lines: list[str] = []
        self.numbers = itertools.count()
        self.constants: dict[tuple[str, str], Value] = {}

    def text(self) -> str:
        return "\n".join(self.entry + self.lines)

    def fresh(self, kind: str) -> Value:
        return Value(self, f"%v{next(self.numbers)}", kind)

    def define(self, kind: str, text: str) -> Value:
        value = self.fresh(kind)
        self.lines.append(f"{value} = {text}")
        return value

    def constant(self, number: float, kind: str = INDEX) -> Value:
        text = f"0x{int(np.float32(number).view(np.uint32)):08X}" if element_of(kind) == "f32" else str(int(number))
        if (text, kind) not in self.constants:
            value = self.constants[text, kind] = self.fresh(kind)
            literal = text if kind == element_of(kind) else f"dense<{text}>"
            self.entry.append(f"{value} = llvm.mlir.constant({literal} : {kind}) : {kind}")
        return self.constants[text, kind]

    def first_lanes(self, count: Value, lanes: int) -> Value:
        """A mask. The count is no greater than the lanes."""
        kind = vector(lanes, "i32")
        numbers = self.define(kind, f"llvm.mlir.constant(dense<{list(range(lanes))}> : {kind}) : {kind}")
        return numbers < count.convert("trunc", "i32").spread(lanes)

    def index(self, x: Value | int) -> Value:
        return x if isinstance(x, Value) else self.constant(x)

    def stack(self, count: int, element: str) -> Memory:
        size, pointer = self.constant(count), self.fresh(POINTER)
        properties = f"<{{elem_type = {element}, alignment = 64 : i64}}>"
        self.entry.append(f'{pointer} = "llvm.alloca"({size}) {properties} : (i64) -> {POINTER}')
        return Memory(pointer, element)

    def argument(self, field: int, number: int, kind: str) -> Value:
        """The dispatch's state has 24 bytes of counts, and then pointers to its constants and to its bindings."""
        table = (Memory((Memory(Value(self, "%state", POINTER), "i8") + 24).pointer, POINTER) + field).load()
        return (Memory(table, kind) + number).load()

    def size(self, number: int) -> Value:
        return self.argument(0, number, "i32").convert("zext", INDEX)

    def binding(self, number: int, element: str = "f32") -> Memory:
        return Memory(self.argument(1, number, POINTER), element)

    def workgroup(self) -> Value:
        return Memory(Value(self, "%workgroup", POINTER), "i32").load().convert("zext", INDEX)

    def fold(
        self, count: Value | int, start: Sequence[Value], step: Callable[[Value, list[Value]], Sequence[Value]]
    ) -> list[Value]:
        """A loop from 0 that carries values."""
        if count == 1:
            return list(step(self.constant(0), list(start)))
        head, body, end = (f"^b{next(self.numbers)}" for _ in range(3))
        i, *carried = formal = [self.fresh(x.kind) for x in (self.constant(0), *start)]
        self.lines.append(f"llvm.br {head}({names([self.constant(0), *start])} : {kinds(formal)})")
        self.lines.append(f"{head}({', '.join(f'{x}: {x.kind}' for x in formal)}):")
        self.lines.append(f"llvm.cond_br {i < count}, {body}, {end}\n{body}:")
        results = step(i, carried)
        self.lines.append(f"llvm.br {head}({names([i + 1, *results])} : {kinds(formal)})\n{end}:")
        return carried

    @contextmanager
    def each(self, first: Value | int, limit: Value | int, step: int = 1) -> Iterator[Value]:
        head, body, end = (f"^b{next(self.numbers)}" for _ in range(3))
        i = self.fresh(INDEX)
        self.lines.append(f"llvm.br {head}({self.index(first)} : i64)\n{head}({i}: i64):")
        self.lines.append(f"llvm.cond_br {i < limit}, {body}, {end}\n{body}:")
        yield i
        self.lines.append(f"llvm.br {head}({i + step} : i64)\n{end}:")

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        body, end = (f"^b{next(self.numbers)}" for _ in range(2))
        self.lines.append(f"llvm.cond_br {condition}, {body}, {end}\n{body}:")
        yield
        self.lines.append(f"llvm.br {end}\n{end}:")
