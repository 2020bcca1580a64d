"""The kernel of every layer that has constant weights or a window, on tensors whose channels come last.

The batch and all other axes are folded into one open count of pixels, so only the channels need be known.

    for each chunk of pixels, and each part of the blocks:      a workgroup
        note where each pixel's taps lie                        one in the padding points at a pixel of zeros
        for each block of output channels:                      its panels stay in the cache
            for each tile of pixels:                            its sums stay in registers
                for each tap, and each input channel: sums += pixels x weights
                for each pixel: apply the operators that follow, and store

Nothing needs a mask. The last tile repeats its last pixel, and a last block of fewer channels has code of its own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from .dispatch import Kernel, Vectors, pieces, share, times
from .finish import Finish
from .llvm import POINTER, Memory, Value, element_for, vector
from .panels import PANEL, QUAD
from .products import Depthwise, Product
from .windows import Layer

PART = 1 << 15  # weights for a workgroup, unless one block has more
MANY = 1 << 13  # weights, from which a layer has a short tile too, and asks for its next block early
SHORT = 2  # pixels
LINE = 64  # bytes of the cache


@dataclass
class Shape:
    """That of a tile."""

    pixels: int
    widths: list[int]  # the channels of each vector
    unrolls: bool  # without a spare register, LLVM's schedule for a longer loop puts sums on the stack


def shape_for(channels: int, product: Product, vectors: Vectors) -> Shape:
    widths = [min(vectors.lanes, channels - first) for first in range(0, channels, vectors.lanes)]
    row = len(widths) * product.parts
    free = vectors.registers - product.scratch - row * (product.rows == 1)
    pixels = min(free // row, 8) // product.rows * product.rows
    return Shape(pixels, widths, free > pixels * row)


def block_width(channels: int, product: Product, vectors: Vectors) -> int:
    """It is whole panels or an even share of one, so that a block's vectors lie at fixed distances."""

    def cycles(width: int) -> float:
        """For a pixel: the products, or else the loads or the wait for a sum."""
        shape = shape_for(width, product, vectors)
        row = len(shape.widths) * product.parts
        return max(row * shape.pixels, row + shape.pixels, 10) / shape.pixels if width else 0

    counts = range(min(4, vectors.registers // 8) // product.parts, 0, -1)
    widths = [width for count in counts if (width := count * vectors.lanes) % PANEL == 0 or PANEL % width == 0]
    return min(widths, key=lambda w: round(channels // w * cycles(w) + (channels % w and cycles(channels % w)), 6))


class Tiles:
    """The kernel's operands are the input and the packed weights, and then those of its finish."""

    def __init__(self, layer: Layer, product: Product, vectors: Vectors, kernel: Kernel, finish: Finish) -> None:
        self.layer, self.product, self.kernel, self.code, self.finish = layer, product, kernel, kernel.code, finish
        self.groups, self.taps, self.depth, self.channels = layer.weights.shape
        self.width = block_width(self.channels, product, vectors)
        self.whole, rest = divmod(self.channels, self.width)  # blocks of a group, and the channels that are left
        self.shapes = [shape_for(n, product, vectors) for n in (self.width * bool(self.whole), rest) if n]
        self.is_large = layer.weights.size >= MANY and not isinstance(product, Depthwise)
        self.image: Memory = self.code.binding(0, element_for(product.source))
        self.weights = self.code.binding(1, element_for(layer.weights.dtype))
        self.spilled = self.code.stack(8 * self.width, product.total)

        count, blocks = layer.pixels, self.groups * math.ceil(self.channels / self.width)
        self.each = math.ceil(blocks / math.ceil(layer.weights.size / PART))  # blocks of a workgroup
        parts, unit = math.ceil(blocks / self.each), self.shapes[0].pixels
        self.most = unit * max(1, min(144 if parts > 1 else 96, 2400 // self.taps) // unit)
        chunk = share(count, self.most, unit)
        kernel.work = times(pieces(count, chunk), parts)
        self.start: Value = self.code.workgroup() // parts * kernel.size(chunk)
        self.length = (kernel.size(count) - self.start).at_most(kernel.size(chunk))
        self.first_block = self.code.workgroup() % parts * self.each
        self.last_block = (self.first_block + self.each).at_most(blocks)
        self.row_length = kernel.size(layer.x.places if layer.stacked else 1)
        self.places: Memory | None = None

    def padding(self) -> Memory:
        return self.finish.padding(max(self.layer.stride, self.depth), self.product.first)

    def corrected(self, total: Value, pixel: Value, reads: Value, channel: Value) -> Value:
        """Takes a pixel's sums for a block, and gives those that the finish starts from."""
        return total

    def write(self) -> None:
        code, layer = self.code, self.layer
        if not (layer.y.is_plain and layer.x.is_plain):
            self.places = code.stack(self.most * self.taps, POINTER)
            layer.find_taps(self.kernel, self.places, self.image, self.padding(), self.start, self.length)
        in_group = math.ceil(self.channels / self.width)
        with code.each(self.first_block, self.last_block) as block:
            group, own = block // in_group, block % in_group
            conditions = [own < self.whole, code.constant(self.whole) < own + 1]
            for shape in self.shapes:
                with code.when(conditions[sum(shape.widths) < self.width]):
                    self.write_block(shape, group, own * self.width)

    def tap(self, pixel: Value, number: Value) -> Memory:
        if self.places is None:
            return self.image + (self.start + pixel) * self.layer.stride
        return Memory((self.places + (pixel * self.taps + number)).load(), self.image.element)

    def write_block(self, shape: Shape, group: Value, first: Value) -> None:
        code, layer, length = self.code, self.layer, self.length
        reads = first if isinstance(self.product, Depthwise) else group * layer.apart
        panel = group * math.ceil(self.channels / PANEL) + first // PANEL
        weights = self.weights + (panel * (self.taps * self.depth * PANEL) + first % PANEL * self.run)
        tiles, channel = (length + (shape.pixels - 1)) // shape.pixels, group * self.channels + first
        with code.each(0, tiles) as number:
            tile = number * shape.pixels
            left = length - tile

            def write_tile(height: int) -> None:
                pixels = [(tile + i).at_most(length - 1) for i in range(height)]
                sums = self.accumulate(
                    Shape(height, shape.widths, shape.unrolls or height < shape.pixels),
                    weights,
                    lambda tap: [self.tap(pixel, tap) + reads for pixel in pixels],
                    self.fetcher(weights, number, tiles),
                )
                for i, total in enumerate(sums):
                    pixel, v = divmod(i, len(shape.widths))
                    (self.spilled + (pixel * self.width + v * self.product.lanes)).store(total)

            if self.is_large:
                with code.when(left < SHORT + 1):
                    write_tile(SHORT)
            with code.when(code.constant(SHORT * self.is_large) < left):
                write_tile(shape.pixels)
            with code.each(0, left.at_most(shape.pixels)) as i:
                pixel = self.start + tile + i
                if layer.stacked:
                    row = pixel // self.row_length * (self.groups - 1) + group
                    at = (pixel + row * self.row_length) * self.channels + first
                else:
                    at = pixel * (self.groups * self.channels) + channel
                total = (self.spilled + i * self.width).load(vector(sum(shape.widths), self.product.total))
                self.finish.store(self.corrected(total, tile + i, reads, channel), channel, at)

    @property
    def run(self) -> int:
        """A channel's weights that lie together."""
        return QUAD // self.layer.weights.itemsize

    def fetcher(self, weights: Memory, tile: Value, tiles: Value) -> Callable[[Value, int], None]:
        """Returns what asks, at some depths of a tile, for their share of the next block's weights."""
        deep, size = self.taps * self.depth, self.width * self.layer.weights.itemsize
        pace = (tiles + (QUAD * size - 1)) // tiles  # bytes for four depths
        ahead = (weights + deep * max(self.width, PANEL)).of("i8") + tile * deep * pace // QUAD

        def fetch(step: Value, depths: int) -> None:
            count = math.ceil(depths * size / (2 * LINE)) * self.is_large
            for i in range(count):
                (ahead + (step * count + i) * ((pace * depths + (QUAD * count - 1)) // (QUAD * count))).prefetch()

        return fetch

    def accumulate(
        self,
        shape: Shape,
        weights: Memory,
        sources: Callable[[Value], list[Memory]],
        fetch: Callable[[Value, int], None],
    ) -> list[Value]:
        """Returns the sums of a tile, by pixel and then by vector."""
        code, product, steps = self.code, self.product, self.depth // self.product.depths
        unrolled = steps if steps <= 3 else math.gcd(steps, 1 + shape.unrolls)
        firsts = [divmod(v * product.lanes, PANEL) for v in range(len(shape.widths))]
        offsets = [panel * self.taps * self.depth * PANEL + lane * self.run for panel, lane in firsts]

        def one_tap(tap: Value, sums: list[Value]) -> list[Value]:
            pixels, own = sources(tap), weights + tap * (self.depth * PANEL)

            def some_depths(i: Value, sums: list[Value]) -> list[Value]:
                fetch(tap * (steps // unrolled) + i, unrolled * product.depths)
                for j in range(unrolled):
                    depth = (i * unrolled + j) * product.depths
                    row = own + depth * PANEL
                    sums = product.step(sums, [pixel + depth for pixel in pixels], [row + n for n in offsets])
                return sums

            return code.fold(steps // unrolled, sums, some_depths)

        sums = code.fold(self.taps, product.start(code, shape.pixels, shape.widths), one_tap)
        return product.totals(sums, len(shape.widths))
