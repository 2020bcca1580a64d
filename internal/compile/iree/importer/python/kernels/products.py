"""The innermost step of a tile, on each kind of processor: sums += pixels x weights, for one depth or a few.

A step gets a pointer into each pixel, and one into the panels for each vector of channels. Bytes lie there in fours, as
VNNI and DotProd want them. The other forms make do with that: an instruction that adds only pairs of products leaves
two sums for each channel, side by side, and they are added at the end.

    weights   c0: w0 w1 w2 w3   c1: w0 w1 w2 w3
    pixel         a0 a1 a2 a3       a0 a1 a2 a3
    sums          s01   s23         s01   s23
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .dispatch import Vectors
from .llvm import Code, Memory, Value, vector
from .panels import PANEL, QUAD

PAIRS = {4: "sse2.pmadd.wd", 8: "avx2.pmadd.wd", 16: "avx512.pmaddw.d.512"}
BYTE_PAIRS = {8: "avx2.pmadd.ub.sw", 16: "avx512.pmaddubs.w.512"}


@dataclass
class Product:
    """That of floats, which the others vary. Its sums go by pixel, and then by vector."""

    lanes: int

    source: ClassVar[np.dtype[Any]] = np.dtype(np.float32)  # what it wants the pixels in
    total = "f32"
    first = 0.0  # of a sum, and what it reads in the padding
    depths = 1  # in a step
    parts = 1  # registers for one vector of sums
    scratch = 1  # registers, besides the sums and the weights
    rows = 1  # a tile's pixels are a multiple of it

    def start(self, code: Code, pixels: int, widths: list[int]) -> list[Value]:
        """Only a block's last vector can be short of channels."""
        return [code.constant(0, vector(self.lanes, self.total))] * (pixels * len(widths) * self.parts)

    def step(self, sums: list[Value], pixels: list[Memory], panels: list[Memory]) -> list[Value]:
        weights = [w for panel in panels for w in self.weights(panel)]
        inputs = [x for pixel in pixels for x in [self.input(pixel)] * len(weights)]
        return list(map(self.add, sums, inputs, weights * len(pixels)))

    def totals(self, sums: list[Value], vectors: int) -> list[Value]:
        if self.parts == 1:
            return sums
        even, odd = range(0, 2 * self.lanes, 2), range(1, 2 * self.lanes, 2)
        return [a.pick(even, b) + a.pick(odd, b) for a, b in zip(sums[::2], sums[1::2], strict=True)]

    def weights(self, panel: Memory) -> list[Value]:
        return [panel.load(vector(self.lanes))]

    def input(self, pixel: Memory) -> Value:
        return pixel.load().spread(self.lanes)

    def add(self, total: Value, x: Value, w: Value) -> Value:
        return x.call("fmuladd", w, total)


class Depthwise(Product):
    """Each channel reads its own, so a short vector must not read beyond them."""

    def start(self, code: Code, pixels: int, widths: list[int]) -> list[Value]:
        return [code.constant(self.first, vector(width)) for width in widths] * pixels

    def step(self, sums: list[Value], pixels: list[Memory], panels: list[Memory]) -> list[Value]:
        weights = [panel.load(total.kind) for panel, total in zip(panels, sums, strict=False)]
        inputs = [(pixel + v * self.lanes).load(w.kind) for pixel in pixels for v, w in enumerate(weights)]
        return list(map(self.add, sums, inputs, weights * len(pixels)))


class Greatest(Depthwise):
    first = -np.inf

    def add(self, total: Value, x: Value, w: Value) -> Value:
        return total.at_least(x)


class Bytes(Product):
    """DotProd's form, which the other integer ones vary."""

    source, total, depths = np.dtype(np.int8), "i32", QUAD

    def weights(self, panel: Memory) -> list[Value]:
        count = QUAD * self.lanes // self.parts
        return [(panel + part * count).load(vector(count, "i8")) for part in range(self.parts)]

    def input(self, pixel: Memory) -> Value:
        count = self.lanes // self.parts
        quads = pixel.load(f"i{32 * self.source.itemsize}").spread(count)
        return quads.convert("bitcast", vector(QUAD * count, pixel.element))

    def add(self, total: Value, x: Value, w: Value) -> Value:
        return total.instruction("aarch64.neon.sdot", total.kind, w, x)


class Vnni(Bytes):
    source = np.dtype(np.uint8)

    def add(self, total: Value, x: Value, w: Value) -> Value:
        return total.instruction(f"x86.avx512.vpdpbusd.{32 * self.lanes}", total.kind, x, w)


class SmallPairs(Bytes):
    """Its sum of two products saturates at 16 bits, so it is only for weights with which no input can make it."""

    source, scratch = np.dtype(np.uint8), 3

    @staticmethod
    def is_exact(weights: np.ndarray) -> bool:
        first, second = (weights[:, :, i::2].astype(np.int16) for i in range(2))
        return bool(np.abs(first + second).max() * np.int32(255) < 2**15)  # one product alone always fits

    def add(self, total: Value, x: Value, w: Value) -> Value:
        pairs = x.instruction(f"x86.{BYTE_PAIRS[self.lanes]}", vector(2 * self.lanes, "i16"), w)
        return total + pairs.instruction(f"x86.{PAIRS[self.lanes]}", total.kind, pairs.like(1))


class WidePairs(Bytes):
    source, parts, scratch = np.dtype(np.int16), 2, 2

    def weights(self, panel: Memory) -> list[Value]:
        return [w.convert("sext", w.of("i16")) for w in super().weights(panel)]

    def add(self, total: Value, x: Value, w: Value) -> Value:
        return total + x.instruction(f"x86.{PAIRS[self.lanes]}", total.kind, w)


class Neon(Bytes):
    parts, scratch = 2, 4

    def add(self, total: Value, x: Value, w: Value) -> Value:
        products = x.instruction("aarch64.neon.smull", x.of("i16"), w)
        return total + products.instruction("aarch64.neon.saddlp", total.kind)


class Matrices(Bytes):
    """I8MM multiplies two pixels by two channels, eight deep. So a register holds two sums of each of two pixels."""

    depths, scratch, rows = 2 * QUAD, 4, 2

    def step(self, sums: list[Value], pixels: list[Memory], panels: list[Memory]) -> list[Value]:
        octets, sums = vector(16, "i8"), list(sums)
        rows = [pixel.load(vector(8, "i8")) for pixel in pixels]
        inputs = [a.pick(range(16), b) for a, b in zip(rows[::2], rows[1::2], strict=True)]
        for v, panel in enumerate(panels):
            near, far = ((panel + offset).load(vector(4, "i32")) for offset in (0, QUAD * PANEL))
            for half, lanes in enumerate(([0, 4, 1, 5], [2, 6, 3, 7])):
                w = near.pick(lanes, far).convert("bitcast", octets)
                for pair, x in enumerate(inputs):
                    at = (2 * pair + half) * len(panels) + v
                    sums[at] = sums[at].instruction("aarch64.neon.smmla", sums[at].kind, x, w)
        return sums

    def totals(self, sums: list[Value], vectors: int) -> list[Value]:
        return [
            sums[first + v].pick(lanes, sums[first + vectors + v])
            for first in range(0, len(sums), 2 * vectors)
            for lanes in ([0, 1, 4, 5], [2, 3, 6, 7])
            for v in range(vectors)
        ]


def for_bytes(vectors: Vectors, weights: np.ndarray) -> Product:
    """Takes groups x taps x depth x channels."""
    if vectors.dot == "vnni":
        return Vnni(vectors.lanes)
    if vectors.pairs:
        is_small = vectors.lanes in BYTE_PAIRS and SmallPairs.is_exact(weights)
        return (SmallPairs if is_small else WidePairs)(vectors.lanes)
    if vectors.dot == "i8mm" and weights.shape[2] % Matrices.depths == 0:
        return Matrices(vectors.lanes)
    return (Bytes if vectors.dot else Neon)(vectors.lanes)
