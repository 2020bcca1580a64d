"""Attention, softmax(q k * scale + mask) v, as one kernel that never stores the scores.

A vector's lanes are queries, so a softmax needs nothing across lanes, and k and v are read one number at a time. That
suits any strides, so the transposes before them are never done.

    for each head, and each block of queries:                   a workgroup
        for each chunk of keys:
            scores = k x queries, and their greatest so far
            weights = exp(scores - greatest); what is summed already shrinks to match
            sums += v x weights
        store sums / the total of the weights

The nodes that it stands for stay in the graph for their checks, and IREE drops their work.
"""

import math
from dataclasses import dataclass

import numpy as np
import onnx
from mend.builder import Site, Value

from . import llvm
from .dispatch import Kernel, Size, pieces, times
from .elements import exp
from .rewrite import Rewrite, follows, sizes

FLOAT = onnx.TensorProto.FLOAT
KEYS, CHUNK = 4, 128  # in a tile, and between two rescalings
DEEPEST = 256  # a block's queries and sums are on the stack
Row = list[llvm.Value]  # a number for each query of a block


@dataclass
class View:
    """An operand, as the transpose of what is stored."""

    stored: Value
    order: list[int]

    def shape(self, operand: int, rank: int) -> list[Size]:
        stored = sizes(self.stored, operand)
        return [*[1] * (rank - len(stored)), *(stored[axis] for axis in self.order)]

    def strides(self, operand: int, rank: int) -> list[Size]:
        stored = sizes(self.stored, operand)
        strides = [0 if stored[axis] == 1 else times(*stored[axis + 1 :]) for axis in self.order]
        return [*[0] * (rank - len(stored)), *strides]


def view(rewrite: Rewrite, x: Value) -> View:
    source = rewrite.source(x, "Transpose")
    if source and source.get("perm") and source[0].is_ranked:
        return View(source[0], source.get("perm"))
    return View(x, list(range(len(x.shape))))


def scaled_product(rewrite: Rewrite, x: Value) -> tuple[Site, float] | None:
    scale = 1.0
    if step := rewrite.source(x, "Mul", "Div"):
        if (factor := step[1].constant) is None or factor.size != 1 or not factor.all():
            return None
        x, scale = step[0], factor.item() if step.operator == "Mul" else 1 / factor.item()
    product = rewrite.source(x, "MatMul")
    return (product, scale) if product else None


def attention(rewrite: Rewrite, site: Site) -> bool:
    """Takes the second product."""
    scores, stated, masks = rewrite.softmax_input(site[0]), site.result.shape, []
    rank = len(stated)
    if not scores or site.result.element != FLOAT or rank < 2:
        return False
    if masking := rewrite.source(scores, "Add"):
        scores, *masks = sorted((masking[0], masking[1]), key=lambda x: not scaled_product(rewrite, x))
    if not (found := scaled_product(rewrite, scores)):
        return False
    operands = [found[0][0], found[0][1], site[1], *masks]
    if not all(x.is_ranked and x.name not in rewrite.unstored for x in operands) or any(
        len(x.shape) != rank for x in operands[:3]
    ):
        return False
    views = [view(rewrite, x) for x in operands]
    q, k, v, *_ = shapes = [x.shape(i, rank) for i, x in enumerate(views)]
    depth, width = q[-1], v[-1]
    if (
        not isinstance(depth, int)
        or not isinstance(width, int)
        or not 0 < min(depth, width) <= max(depth, width) <= DEEPEST
    ):
        return False
    heads = [next((shape[axis] for shape in shapes if shape[axis] != 1), 1) for axis in range(rank - 2)]
    widens = any(mask[axis] != 1 == size for mask in shapes[3:] for axis, size in ((-2, q[-2]), (-1, k[-1])))
    kernel = Kernel("attention", [*heads, q[-2], width])
    if widens or not follows(stated, kernel.shape):
        return False
    Attention(kernel, rewrite.vectors.lanes, views, depth, width).write(found[1])
    result = rewrite.call(site, kernel, [x.stored for x in views], FLOAT, stated)
    rewrite.give(site, site.result.name, result, twin=False)
    return True


@dataclass
class Matrix:
    """One head's share of an operand."""

    start: llvm.Memory
    rows: llvm.Value
    columns: llvm.Value
    row_stride: llvm.Value
    column_stride: llvm.Value

    def at(self, row: llvm.Value, column: llvm.Value) -> llvm.Value:
        return (self.start + (row * self.row_stride + column * self.column_stride)).load()


class Attention:
    def __init__(self, kernel: Kernel, lanes: int, views: list[View], depth: int, width: int) -> None:
        self.code, self.lanes, self.depth, self.width = kernel.code, lanes, depth, width
        self.block, rank = 2 * lanes, len(kernel.shape)
        blocks = pieces(kernel.shape[-2], self.block)
        kernel.work = times(*kernel.shape[:-2], blocks)
        rest = self.code.workgroup()
        places: list[llvm.Value] = []
        for size in map(kernel.size, [blocks, *reversed(kernel.shape[:-2])]):
            places.insert(0, rest - rest // size * size)
            rest //= size
        self.first, matrices = places.pop() * self.block, []
        for i, x in enumerate(views):
            shape, strides = ([*map(kernel.size, part)] for part in (x.shape(i, rank), x.strides(i, rank)))
            start = self.code.binding(i)
            for place, size, stride in zip(places, shape, strides, strict=False):
                start += place.at_most(size - 1) * stride
            matrices.append(Matrix(start, shape[-2], shape[-1], strides[-2], strides[-1]))
        self.q, self.k, self.v, *self.masks = matrices
        self.masks_by_query = any(x.shape(3, rank)[-2] != 1 for x in views[3:])
        head = self.code.workgroup() // kernel.size(blocks)
        self.out = self.code.binding(len(views)) + (head * self.q.rows + self.first) * width
        self.queries, self.sums = (self.code.stack(n * self.block, "f32") for n in (depth, width))
        self.scores = self.code.stack(CHUNK * self.block, "f32")

    def filled(self, number: float) -> Row:
        return [self.code.constant(number, llvm.vector(self.lanes))] * 2

    def load(self, memory: llvm.Memory, row: llvm.Value) -> Row:
        return [(memory + (row * self.block + lane)).load(llvm.vector(self.lanes)) for lane in (0, self.lanes)]

    def store(self, memory: llvm.Memory, row: llvm.Value, values: Row) -> None:
        for lane, x in zip((0, self.lanes), values, strict=True):
            (memory + (row * self.block + lane)).store(x)

    def write(self, scale: float) -> None:
        code, keys = self.code, self.k.columns
        with code.each(0, self.block) as query, code.each(0, self.depth) as d:
            x = self.q.at((self.first + query).at_most(self.q.rows - 1), d)
            (self.queries + (d * self.block + query)).store(x * scale)
        with code.each(0, self.width) as d:
            self.store(self.sums, d, self.filled(0))

        def chunk(number: llvm.Value, state: Row) -> Row:
            start, before = number * CHUNK, state[:2]
            count = (keys - start).at_most(CHUNK)
            top = code.fold((count + (KEYS - 1)) // KEYS, before, lambda i, top: self.score(start, i * KEYS, top))
            shrink = [exp(old - new) for old, new in zip(before, top, strict=True)]

            def weigh(key: llvm.Value, totals: Row) -> Row:
                weights = [exp(x - most) for x, most in zip(self.load(self.scores, key), top, strict=True)]
                self.store(self.scores, key, weights)
                return [total + x for total, x in zip(totals, weights, strict=True)]

            totals = code.fold(count, [total * x for total, x in zip(state[2:], shrink, strict=True)], weigh)
            whole = self.width // KEYS * KEYS
            with code.each(0, whole, KEYS) as d:
                self.add_values(start, count, [d + i for i in range(KEYS)], shrink)
            if whole < self.width:
                self.add_values(start, count, [code.constant(d) for d in range(whole, self.width)], shrink)
            return top + totals

        lowest = float(np.finfo(np.float32).min)
        totals = code.fold((keys + (CHUNK - 1)) // CHUNK, self.filled(lowest) + self.filled(0), chunk)[2:]
        with code.each(0, self.width) as d:  # the greatest weight is 1, unless there are no keys
            self.store(self.sums, d, [x / n.at_least(1) for x, n in zip(self.load(self.sums, d), totals, strict=True)])
        with code.each(0, (self.q.rows - self.first).at_most(self.block)) as query, code.each(0, self.width) as d:
            (self.out + (query * self.width + d)).store((self.sums + (d * self.block + query)).load())

    def products(self, numbers: list[llvm.Value], row: Row, sums: Row) -> Row:
        factors = [x.spread(self.lanes) for x in numbers]
        return [factors[i // 2].call("fmuladd", row[i % 2], total) for i, total in enumerate(sums)]

    def score(self, start: llvm.Value, first: llvm.Value, top: Row) -> Row:
        """Stores a tile of scores, and returns the greatest so far. The last tile repeats its last key."""
        keys = [(start + first + i).at_most(self.k.columns - 1) for i in range(KEYS)]
        unrolled = math.gcd(self.depth, 4)

        def step(i: llvm.Value, sums: Row) -> Row:
            for d in (i * unrolled + j for j in range(unrolled)):
                sums = self.products([self.k.at(d, key) for key in keys], self.load(self.queries, d), sums)
            return sums

        sums = self.code.fold(self.depth // unrolled, self.filled(0) * KEYS, step)
        for i, key in enumerate(keys):
            row = sums[2 * i : 2 * i + 2]
            for mask in self.masks:
                row = [x + term for x, term in zip(row, self.terms(mask, key), strict=True)]
            self.store(self.scores, first + i, row)
            top = [most.at_least(x) for most, x in zip(top, row, strict=True)]
        return top

    def terms(self, mask: Matrix, key: llvm.Value) -> Row:
        column, zero = key.at_most(mask.columns - 1), self.code.constant(0)
        if not self.masks_by_query:
            return [mask.at(zero, column).spread(self.lanes)] * 2
        gathered = self.code.stack(self.block, "f32")
        for query in range(self.block):
            (gathered + query).store(mask.at((self.first + query).at_most(mask.rows - 1), column))
        return self.load(gathered, zero)

    def add_values(self, start: llvm.Value, count: llvm.Value, columns: list[llvm.Value], shrink: Row) -> None:
        def step(key: llvm.Value, sums: Row) -> Row:
            return self.products([self.v.at(start + key, d) for d in columns], self.load(self.scores, key), sums)

        before = [x * factor for d in columns for x, factor in zip(self.load(self.sums, d), shrink, strict=True)]
        sums = self.code.fold(count, before, step)
        for i, d in enumerate(columns):
            self.store(self.sums, d, sums[2 * i : 2 * i + 2])
