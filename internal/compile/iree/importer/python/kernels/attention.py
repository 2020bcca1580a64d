"""Attention, softmax(q k * scale + mask) v, as one kernel that never stores the scores.

A vector's lanes are queries, so a softmax needs nothing across lanes, and k and v are read one number at a time. That
suits any strides, so the transposes around it are never done.

    for each head, and each block of queries:                   a workgroup
        for each chunk of keys:
            scores = k x queries, and their greatest so far
            weights = exp(scores - greatest); what is summed already shrinks to match
            sums += v x weights
        store sums / the total of the weights
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from .dispatch import Kernel, Vectors, pieces
from .elements import exp
from .llvm import Memory, Value, vector
from .products import Product
from .views import Matrix, View, copy, on_stack, split_workgroup, strides_of

CHUNK = 64  # keys between two rescalings, at most
Row = list[Value]  # a number for each query of a block


@dataclass
class Mask:
    """It is added to the scores, unless it chooses between them and a number."""

    fill: float | None = None
    keeps: bool = True  # the score where it is true

    def apply(self, score: Value, mask: Value) -> Value:
        if self.fill is None:
            return score + mask
        is_true = mask.like(0) < mask
        return is_true.choose(score, self.fill) if self.keeps else is_true.choose(score.like(self.fill), score)


class Attention:
    """The kernel's operands are q, k, v, the masks and the factors."""

    def __init__(
        self, kernel: Kernel, vectors: Vectors, views: list[View], masks: list[Mask], depth: int, width: int
    ) -> None:
        self.kernel, self.code, self.views, self.masks = kernel, kernel.code, views, masks
        self.lanes, self.depth, self.width, self.product = vectors.lanes, depth, width, Product(vectors.lanes)
        self.vectors = 4 if vectors.registers >= 8 * vectors.lanes else 2
        self.block, self.tile = self.vectors * self.lanes, min(8, (vectors.registers - 2) // self.vectors - 1)
        self.chunk = CHUNK // self.tile * self.tile
        self.queries, self.sums = (on_stack(self.code, n, self.block) for n in (depth, width))
        self.scores = on_stack(self.code, self.chunk, self.block)

    def filled(self, number: float) -> Row:
        return [self.code.constant(number, vector(self.lanes))] * self.vectors

    def row(self, matrix: Matrix, row: Value) -> list[Memory]:
        return [matrix.at(row, v * self.lanes) for v in range(self.vectors)]

    def load(self, matrix: Matrix, row: Value) -> Row:
        return [memory.load(vector(self.lanes)) for memory in self.row(matrix, row)]

    def store(self, matrix: Matrix, row: Value, values: Row) -> None:
        for memory, x in zip(self.row(matrix, row), values, strict=True):
            memory.store(x)

    def write(self, order: list[int], divisors: list[bool]) -> None:
        """Takes the order in which it sees the result's axes, and whether each factor divides."""
        kernel, code, rank = self.kernel, self.code, len(order)
        *stack, queries, _ = shape = [kernel.shape[axis] for axis in order]
        *places, block = split_workgroup(kernel, [*stack, pieces(queries, self.block)])
        q, self.k, self.v, *masks = (
            Matrix.of(kernel, code.binding(i), x.shape(i, rank), x.strides(i, rank), places)
            for i, x in enumerate(self.views)
        )
        out = Matrix.of(
            kernel, code.binding(len(self.views) + len(divisors)), shape, strides_of(kernel.shape, order), places
        )
        first, scale = block * self.block, code.constant(1, "f32")
        self.count = (q.rows - first).at_most(self.block)
        for i, divides in enumerate(divisors, len(self.views)):
            scale = scale / code.binding(i).load() if divides else scale * code.binding(i).load()
        self.terms: list[tuple[Matrix, Matrix | None]] = []
        for mask, x in zip(masks, self.views[3:], strict=True):
            steps = [
                (size < 2).choose(code.constant(0), step)
                for size, step in ((mask.rows, mask.row_stride), (mask.columns, mask.column_stride))
            ]
            stretched = replace(mask, row_stride=steps[0], column_stride=steps[1])
            turned = on_stack(code, self.chunk, self.block) if x.shape(0, rank)[-2] != 1 else None
            self.terms.append((stretched.part(first, 0, self.count, self.k.columns), turned))

        self.clear(self.sums)
        with code.when(self.count < self.block):  # or the lanes that are left over might hold denormals, which are slow
            for matrix in self.queries, *(turned for _, turned in self.terms if turned):
                self.clear(matrix)
        copy(q.part(first, 0, self.count, self.queries.rows), self.queries.turned(), self.lanes, turns=True)
        with code.each(0, self.depth) as d:
            self.store(self.queries, d, [x * scale.spread(self.lanes) for x in self.load(self.queries, d)])
        start = self.filled(float(np.finfo(np.float32).min)) + self.filled(0)
        totals = code.fold((self.k.columns + (self.chunk - 1)) // self.chunk, start, self.add_chunk)[self.vectors :]
        factors = [x.like(1) / x.at_least(1) for x in totals]  # the greatest weight is 1, unless no key counts
        with code.each(0, self.width) as d:
            self.store(self.sums, d, [x * factor for x, factor in zip(self.load(self.sums, d), factors, strict=True)])
        target = out.part(first, 0, self.count, self.sums.rows).turned()
        copy(replace(self.sums, columns=self.count), target, self.lanes, turns=True)

    def clear(self, matrix: Matrix) -> None:
        with self.code.each(0, matrix.rows) as row:
            self.store(matrix, row, self.filled(0))

    def add_chunk(self, number: Value, state: Row) -> Row:
        """The state is the greatest score so far, and then the total of the weights."""
        code, start, before = self.code, number * self.chunk, state[: self.vectors]
        count = (self.k.columns - start).at_most(self.chunk)
        for mask, turned in self.terms:
            if turned:
                copy(mask.part(0, start, self.count, count), turned.turned(), self.lanes, turns=True)
        tiles = (count + (self.tile - 1)) // self.tile
        top = code.fold(tiles, before, lambda i, top: self.score(start, count, i * self.tile, top))
        shrink = [exp(old - new) for old, new in zip(before, top, strict=True)]

        def weigh(key: Value, totals: Row) -> Row:
            weights = [exp(x - most) for x, most in zip(self.load(self.scores, key), top, strict=True)]
            self.store(self.scores, key, weights)
            return [total + x for total, x in zip(totals, weights, strict=True)]

        totals = code.fold(count, [total * x for total, x in zip(state[self.vectors :], shrink, strict=True)], weigh)
        groups = math.ceil(self.width / self.tile)
        narrow, wider = divmod(self.width, groups)
        for first, end, step in (0, wider * (narrow + 1), narrow + 1), (wider * (narrow + 1), self.width, narrow):
            if first < end:
                with code.each(first, end, step) as d:
                    self.add_values(start, count, [d + i for i in range(step)], shrink)
        return top + totals

    def score(self, start: Value, count: Value, first: Value, top: Row) -> Row:
        """Stores a tile of scores, and returns the greatest so far. The last tile repeats its last key."""
        keys, unrolled = [(first + i).at_most(count - 1) for i in range(self.tile)], math.gcd(self.depth, 2)
        columns = [self.k.at(0, start + key) for key in keys]

        def step(i: Value, sums: Row) -> Row:
            for d in (i * unrolled + j for j in range(unrolled)):
                numbers = [column + d * self.k.row_stride for column in columns]
                sums = self.product.step(sums, numbers, self.row(self.queries, d))
            return sums

        sums = self.code.fold(self.depth // unrolled, self.filled(0) * self.tile, step)
        for i, key in enumerate(keys):
            row = sums[i * self.vectors : (i + 1) * self.vectors]
            for mask, (given, turned) in zip(self.masks, self.terms, strict=True):
                terms = (
                    self.load(turned, key)
                    if turned
                    else [given.at(0, start + key).load().spread(self.lanes)] * len(row)
                )
                row = list(map(mask.apply, row, terms))
            self.store(self.scores, first + i, row)
            top = [most.at_least(x) for most, x in zip(top, row, strict=True)]
        return top

    def add_values(self, start: Value, count: Value, columns: list[Value], shrink: Row) -> None:
        def step(key: Value, sums: Row) -> Row:
            return self.product.step(sums, [self.v.at(start + key, d) for d in columns], self.row(self.scores, key))

        before = [x * factor for d in columns for x, factor in zip(self.load(self.sums, d), shrink, strict=True)]
        sums = self.code.fold(count, before, step)
        for i, d in enumerate(columns):
            self.store(self.sums, d, sums[i * self.vectors : (i + 1) * self.vectors])
