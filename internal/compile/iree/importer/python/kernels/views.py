"""Stacks of matrices, read through the transposes before them, which are then never done."""

from dataclasses import dataclass

from mend.builder import Value

from . import llvm
from .dispatch import Kernel, Size, times
from .llvm import Code, Memory, vector
from .rewrite import Rewrite, sizes


@dataclass
class View:
    """An operand, as the transpose of what is stored."""

    stored: Value
    order: list[int]

    def shape(self, operand: int, rank: int) -> list[Size]:
        stored = sizes(self.stored, operand)
        return [*[1] * (rank - len(stored)), *(stored[axis] for axis in self.order)]

    def strides(self, operand: int, rank: int) -> list[Size]:
        return [*[0] * (rank - len(self.order)), *strides_of(sizes(self.stored, operand), self.order)]


def strides_of(stored: list[Size], order: list[int]) -> list[Size]:
    return [times(*stored[axis + 1 :]) for axis in order]


def view(rewrite: Rewrite, x: Value) -> View:
    source = rewrite.source(x, "Transpose")
    if source and source.get("perm") and source[0].is_ranked:
        inner = view(rewrite, source[0])
        return View(inner.stored, [inner.order[axis] for axis in source.get("perm")])
    return View(x, list(range(len(x.shape))))


def stack_of(shapes: list[list[Size]]) -> list[Size]:
    """The leading axes of a result, to which those of the operands broadcast."""
    return [next((size for size in column if size != 1), 1) for column in zip(*(s[:-2] for s in shapes), strict=True)]


def split_workgroup(kernel: Kernel, counts: list[Size]) -> list[llvm.Value]:
    """Has a workgroup for each index into an array of that shape, and returns its own."""
    kernel.work, rest = times(*counts), kernel.code.workgroup()
    places: list[llvm.Value] = []
    for count in map(kernel.size, reversed(counts)):
        places.insert(0, rest % count)
        rest //= count
    return places


@dataclass
class Matrix:
    start: Memory
    rows: llvm.Value
    columns: llvm.Value
    row_stride: llvm.Value
    column_stride: llvm.Value

    @staticmethod
    def of(kernel: Kernel, start: Memory, shape: list[Size], strides: list[Size], places: list[llvm.Value]) -> "Matrix":
        """One of a stack. An axis of one element is stretched."""
        lengths, steps = [*map(kernel.size, shape)], [*map(kernel.size, strides)]
        for place, length, step in zip(places, lengths, steps, strict=False):
            start += place.at_most(length - 1) * step
        return Matrix(start, *lengths[-2:], *steps[-2:])

    def at(self, row: llvm.Value | int, column: llvm.Value | int) -> Memory:
        return self.start + (self.row_stride * row + self.column_stride * column)

    def part(self, row: llvm.Value | int, column: llvm.Value | int, rows: llvm.Value, columns: llvm.Value) -> "Matrix":
        return Matrix(self.at(row, column), rows, columns, self.row_stride, self.column_stride)

    def turned(self) -> "Matrix":
        return Matrix(self.start, self.columns, self.rows, self.column_stride, self.row_stride)


def on_stack(code: Code, rows: int, columns: int, element: str = "f32") -> Matrix:
    return Matrix(code.stack(rows * columns, element), *map(code.constant, (rows, columns, columns, 1)))


def transposed(rows: list[llvm.Value]) -> list[llvm.Value]:
    """Swaps the corners of squares that halve each time."""
    lanes, rows = len(rows), list(rows)
    for bit in (lanes >> i for i in range(1, lanes.bit_length())):
        for i in (i for i in range(lanes) if not i & bit):
            a, b = rows[i], rows[i + bit]
            rows[i] = a.pick([lanes + j - bit if j & bit else j for j in range(lanes)], b)
            rows[i + bit] = a.pick([lanes + j if j & bit else j + bit for j in range(lanes)], b)
    return rows


def copy(source: Matrix, target: Matrix, lanes: int, *, turns: bool) -> None:
    """Copies all of the source. The target's rows lie together in memory, or with turns its columns do.

    It moves whole vectors where the source's rows lie together too, and what is left one number at a time.
    """
    code, kind, tall = source.rows.code, vector(lanes, source.start.element), lanes if turns else 1
    together = (source.column_stride - 1) < 1
    rows, columns = source.rows // tall * tall, together.choose(source.columns // lanes * lanes, 0)
    with code.each(0, rows, tall) as row, code.each(0, columns, lanes) as column:
        vectors = [source.at(row + i, column).load(kind) for i in range(tall)]
        for i, x in enumerate(transposed(vectors)):
            target.at(row, column + i).store(x)
    first_row = (columns < source.columns).choose(code.constant(0), rows)
    with code.each(first_row, source.rows) as row, code.each((row < rows).choose(columns, 0), source.columns) as column:
        target.at(row, column).store(source.at(row, column).load())
