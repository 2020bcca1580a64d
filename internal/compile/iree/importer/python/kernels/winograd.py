"""A 3x3 convolution in half the multiplications, by Winograd's F(4, 3) along each row of the image.

Four neighbouring results need six pixels of a row, and three taps. Six sums of those pixels, times six sums of the
taps, give six products of which each result is a sum. So the layer becomes six with one column of taps each:

    a first kernel stores the sums of pixels:   [16 input channels][6][image, row, group of four][16]
    for each chunk of groups, and each block of output channels:        a workgroup
        for each 16 input channels:
            sum the taps, on the stack                                  so the weights are stored once, as for any layer
            for each of the six, and each tile of groups: products += pixels x taps
        for each group: sum its products, apply the operators that follow, and store

The rows of the padding are stored too, so the groups under a tap lie at a fixed distance. Those between two images
are computed and dropped, and a last tile reads on into whatever follows.
"""

import math

import numpy as np
import onnx
from mend.builder import Site

from .dispatch import Kernel, Size, Vectors, pieces, plus, share, times
from .finish import BIAS, Finish
from .fusion import Fusion
from .llvm import Memory, Value, vector
from .panels import PANEL, pack
from .products import Product
from .rewrite import Rewrite
from .windows import Axis, Layer

TAPS, GROUP, SUMS = 3, 4, 6
RUN = 16  # input channels
FEWEST = 32  # input channels, and the most output channels in a block
SMALLEST = 6  # rows or columns, where they are known
TALLEST, CHUNK = 14, 56  # groups in a tile, and about as many as a workgroup has


def suits(layer: Layer, axes: list[Axis]) -> bool:
    groups, _, depth, channels = layer.weights.shape
    if groups > 1 or len(axes) != 2 or depth < FEWEST or depth % RUN:
        return False
    if 3 * (-channels % FEWEST) > channels:
        return False  # the last block would waste what is gained
    is_small = any(isinstance(axis.places, int) and axis.places < SMALLEST for axis in axes)
    return not is_small and all((axis.taps, axis.stride, axis.dilation) == (TAPS, 1, 1) for axis in axes)


def place(rewrite: Rewrite, site: Site, layer: Layer, shape: list[Size], bias: np.ndarray | None) -> None:
    x, (_, _, depth, channels) = rewrite.last(site[0], 4), layer.weights.shape
    rows, across = plus(layer.y.places, TAPS - 1), pieces(layer.x.places, GROUP)
    length = plus(times(layer.batch, rows, across, SUMS * depth), TALLEST * RUN)
    write_pixels(kernel := Kernel("rowsums", [length]), layer, rows, across)
    sums = rewrite.call(site, kernel, [x], onnx.TensorProto.FLOAT, [length if isinstance(length, int) else None])
    kernel = Kernel("winograd", shape)  # its first operand is only measured
    finish = Finish(Fusion(rewrite, site, twin=True), kernel, [x, site.constant(pack(layer.weights)), sums], channels)
    finish.keep(BIAS, bias)
    Products(kernel, rewrite.vectors, layer, rows, across).write(finish)
    finish.close()


def write_pixels(kernel: Kernel, layer: Layer, rows: Size, across: Size) -> None:
    """A workgroup takes one row."""
    code, depth, kernel.work = kernel.code, layer.stride, times(layer.batch, rows)
    height, width, tall, groups, lines = map(kernel.size, (layer.y.size, layer.x.size, rows, across, kernel.work))
    line, image, out, zeros = code.workgroup(), code.binding(0), code.binding(1), code.stack(RUN, "f32")
    top = line % tall - layer.y.before
    zeros.store(code.constant(0, vector(RUN)))
    with code.each(0, depth // RUN) as run, code.each(0, groups) as group:
        d = []
        for left in (group * GROUP + (i - layer.x.before) for i in range(SUMS)):
            pixel = image + (((line // tall * height + top) * width + left) * depth + run * RUN)
            inside = (top < height).apply("and", left < width)
            d.append(Memory(inside.choose(pixel.pointer, zeros.pointer), "f32").load(vector(RUN)))
        a, b, c, e = d[2].call("fmuladd", -4, d[4]), d[1].call("fmuladd", -4, d[3]), d[4] - d[2], d[3] - d[1]
        first, last = (d[0] - d[2]).call("fmuladd", 4, c), e.call("fmuladd", -4, d[5] - d[3])
        for i, x in enumerate((first, a + b, a - b, e.call("fmuladd", 2, c), e.call("fmuladd", -2, c), last)):
            (out + (((run * SUMS + i) * lines + line) * groups + group) * RUN).store(x)


class Products:
    def __init__(self, kernel: Kernel, vectors: Vectors, layer: Layer, rows: Size, across: Size) -> None:
        self.code, self.layer, self.product = kernel.code, layer, Product(vectors.lanes)
        code, (_, _, self.depth, self.channels) = kernel.code, layer.weights.shape
        self.vectors = 4 if vectors.registers >= 8 * vectors.lanes else 2
        self.width, self.tall = self.vectors * vectors.lanes, (vectors.registers - 2) // self.vectors - 1
        self.most, blocks = math.ceil(CHUNK / self.tall) * self.tall, math.ceil(self.channels / self.width)
        count = times(("maxsi", plus(times(layer.batch, rows), 1 - TAPS), 0), across)
        chunk = share(count, self.most, self.tall)
        kernel.work = times(pieces(count, chunk), blocks)
        self.start = code.workgroup() // blocks * kernel.size(chunk)
        self.last = self.channels + -self.channels % PANEL - self.width  # it may overlap the block before it
        self.first = (code.workgroup() % blocks * self.width).at_most(self.last)
        self.length = (kernel.size(count) - self.start).at_most(kernel.size(chunk))
        self.rows, self.across, self.columns = map(kernel.size, (rows, across, layer.x.places))
        self.plane = kernel.size(times(layer.batch, rows, across))
        self.taps = code.stack(SUMS * TAPS * RUN * self.width, "f32")
        self.products = code.stack(self.most * SUMS * self.width, "f32")

    def write(self, finish: Finish) -> None:
        code, panel = self.code, TAPS * TAPS * self.depth * PANEL
        weights = code.binding(1) + (self.first // PANEL * panel + self.first % PANEL)
        with code.each(0, SUMS) as which, code.each(0, (self.length + self.tall).at_most(self.most)) as i:
            (self.products + (which * self.most + i) * self.width).store(code.constant(0, vector(self.width)))
        with code.each(0, self.depth // RUN) as run:
            self.sum_taps(weights + run * (RUN * PANEL))
            is_followed = run + 1 < self.depth // RUN
            ahead = weights + is_followed.choose((run + 1) * (RUN * PANEL), max(1, self.width // PANEL) * panel)
            with code.each(0, SUMS) as which, code.each(0, self.length, self.tall) as tile:
                pixels = code.binding(2) + ((run * SUMS + which) * self.plane + self.start + tile) * RUN
                share_ahead = which // TAPS * (panel * (self.width > PANEL)) + which % TAPS * (self.depth * PANEL)
                self.multiply(pixels, which, tile, ahead + share_ahead)
        self.store(finish)

    def sum_taps(self, weights: Memory) -> None:
        """The factors that belong here, 1/4, -1/6, -1/6, 1/24, 1/24 and 1, are left for the products."""
        code, lanes = self.code, self.product.lanes
        with code.each(0, TAPS) as down, code.each(0, RUN) as d:
            for first in range(0, self.width, lanes):
                row = weights + (down * (TAPS * self.depth) + d) * PANEL
                row += first // PANEL * TAPS * TAPS * self.depth * PANEL + first % PANEL
                a, b, c = ((row + i * self.depth * PANEL).load(vector(lanes)) for i in range(TAPS))
                ends, far = a + c, c.call("fmuladd", 4, a)
                for i, x in enumerate(
                    (a, ends + b, ends - b, b.call("fmuladd", 2, far), b.call("fmuladd", -2, far), c)
                ):
                    (self.taps + (((down + i * TAPS) * RUN + d) * self.width + first)).store(x)

    def multiply(self, pixels: Memory, which: Value, tile: Value, ahead: Memory) -> None:
        """Each step also asks for one line of the next weights."""
        code, lanes = self.code, self.product.lanes
        firsts = range(0, self.width, lanes)
        own = self.products + (which * self.most + tile) * self.width
        totals = [own + (i * self.width + first) for i in range(self.tall) for first in firsts]

        def one_tap(down: Value, sums: list[Value]) -> list[Value]:
            inputs, taps = pixels + down * self.across * RUN, self.taps + (which * TAPS + down) * (RUN * self.width)

            def step(d: Value, sums: list[Value]) -> list[Value]:
                (ahead + (down * (TAPS * self.depth) + d) * PANEL).prefetch()
                row = taps + d * self.width
                return self.product.step(
                    sums, [inputs + (d + i * RUN) for i in range(self.tall)], [row + n for n in firsts]
                )

            return code.fold(RUN, sums, step)

        sums = code.fold(TAPS, [total.load(vector(lanes)) for total in totals], one_tap)
        for total, x in zip(totals, sums, strict=True):
            total.store(x)

    def store(self, finish: Finish) -> None:
        code, kind, results = self.code, vector(self.width), self.code.stack(GROUP * self.width, "f32")
        with code.each(0, self.length) as i:
            line, left = (self.start + i) // self.across, (self.start + i) % self.across * GROUP
            image, row, height = line // self.rows, line % self.rows, self.rows - (TAPS - 1)
            m = [(self.products + (i + which * self.most) * self.width).load(kind) for which in range(SUMS)]
            near, odd = (m[1] + m[2]) * (-1 / 6), (m[1] - m[2]) * (-1 / 6)
            far, steep = (m[3] + m[4]) * (1 / 24), (m[3] - m[4]) * (1 / 12)
            four = m[0] * 0.25 + near + far, odd + steep, far * 4 + near, steep * 4 + odd + m[5]
            for place, x in enumerate(four):
                (results + place * self.width).store(x)
            with code.each(0, (row < height).choose((self.columns - left).at_most(GROUP), 0)) as column:
                at = ((image * height + row) * self.columns + left + column) * self.channels + self.first
                own, rest = results + column * self.width, self.channels - self.last
                if self.last or rest == self.width:
                    with code.when(self.first < self.last + (rest == self.width)):
                        finish.store(own.load(kind), self.first, at)
                if rest < self.width:
                    with code.when(code.constant(self.last) < self.first + 1):
                        finish.store(own.load(vector(rest)), self.first, at)
