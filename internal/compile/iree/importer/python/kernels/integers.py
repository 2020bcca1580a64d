"""Takes the layers that multiply bytes: MatMulInteger, ConvInteger, and float ones whose operands are both dequantised.

The weights are always signed. The input is shifted by 128, or widened, if the processor's instruction wants that, and
the zero points are taken out of the sums afterwards:

    sum (a - za)(w - zw)  =  sum a w  -  za sum w  -  zw sum (a - za)

The first of those is a row of the table. The second is needed only where zw is not 0, and then follows each pixel.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mend.builder import Site, Value
from onnx import helper

from . import llvm
from .dispatch import Kernel, Size, times
from .finish import BIAS, SCALE, Finish
from .fusion import Fusion
from .layers import by_group, is_row, lay_over, rows_of
from .llvm import Memory, element_for, vector
from .panels import QUAD, pack, padded
from .products import for_bytes
from .quantised import BYTES, quantised
from .rewrite import Rewrite, sizes
from .rows import each_row
from .tiles import Tiles
from .windows import Layer, axes_of

WEIGHT_SUMS, WEIGHT_ZEROS = " sums", " zeros"  # rows of the table
WIDEST = 1 << 14  # elements of a pixel under a window, since the one for the padding is on the stack


@dataclass
class Operands:
    """Those of a layer. Each of the last three has one number, or one for each output channel."""

    x: Value
    zero: Value
    weights: np.ndarray
    zeros: np.ndarray
    scales: np.ndarray | None = None
    bias: np.ndarray | None = None


def operands_of(rewrite: Rewrite, site: Site, axis: int) -> Operands | None:
    """Takes the axis of the weights' output channels."""
    if site.operator.endswith("Integer"):
        weights, zero, given = rewrite.constant(site[1]), site.optional(2), site.optional(3)
        zeros = rewrite.constant(given) if given else np.array(0)
        if weights is None or zeros is None or zeros.ndim > 1 or site[0].element not in BYTES:
            return None
        if zero and (not zero.is_ranked or any(size != 1 for size in zero.shape)):
            return None
        return Operands(site[0], zero or site[0].like(0), weights, zeros.ravel())
    x, w, bias = quantised(rewrite, site[0]), quantised(rewrite, site[1]), site.optional(2)
    if not x or not w or not x.is_uniform or (weights := rewrite.constant(w.stored)) is None or weights.ndim < 2:
        return None
    for array in w.zero, w.scale:
        if array.size > 1 and (array.ndim < weights.ndim - axis or array.shape[axis - weights.ndim] != array.size):
            return None
    if bias and rewrite.constant(bias) is None:
        return None
    zero, scales = x.stored.like(x.zero.item()), w.scale.ravel() * x.scale.item()
    return Operands(x.stored, zero, weights, w.zero.ravel(), scales, bias.constant if bias else None)


def convolution(rewrite: Rewrite, site: Site) -> bool:
    groups = site.get("group", 1)
    if not site[0].is_ranked or len(site[0].shape) not in (3, 4) or not (found := operands_of(rewrite, site, 0)):
        return False
    _, depth, *taps = found.weights.shape
    if depth == 1 < groups and found.scales is not None:
        return False  # a depthwise layer is quicker in floats
    if not found.weights.size or groups * (depth + 2 * QUAD) > WIDEST or not (axes := axes_of(site, taps)):
        return False
    layer = Layer(by_group(found.weights, groups), 0, sizes(site[0])[0])
    if shape := lay_over(site, axes, layer):
        found.x = rewrite.last(found.x, len(shape))
        place(Fusion(rewrite, site, twin=True), found, layer, shape)
    return bool(shape)


def product(rewrite: Rewrite, site: Site) -> bool:
    if not (found := operands_of(rewrite, site, 0 if site.get("transB") else 1)) or not is_row(found.bias):
        return False
    weights = found.weights.T if site.get("transB") else found.weights
    if not (shape := rows_of(site, weights)):
        return False
    found.scales = None if found.scales is None else found.scales * site.get("alpha", 1)
    found.bias = None if found.bias is None else found.bias.ravel() * site.get("beta", 1)
    place(Fusion(rewrite, site, twin=False), found, Layer(weights[None, None], 0, times(*shape[:-1])), shape)
    return True


@dataclass(frozen=True)
class Pixel:
    """How a kernel wants one. Each group has its channels, up to a multiple of four, and then perhaps their sum."""

    given: np.dtype[Any]
    wanted: np.dtype[Any]
    groups: int
    depth: int
    summed: bool

    @property
    def filled(self) -> int:
        return self.depth + -self.depth % QUAD

    @property
    def apart(self) -> int:
        return self.filled + self.summed * 4 // self.wanted.itemsize

    def widened(self, x: llvm.Value) -> llvm.Value:
        return x.convert("sext" if self.given.kind == "i" else "zext", x.of("i32"))

    def zero(self, given: llvm.Value) -> llvm.Value:
        """The zero point, which 16 bits have room to take away at once."""
        return (
            given.like(0)
            if self.wanted.itemsize > 1
            else given + int(np.iinfo(self.wanted).min - np.iinfo(self.given).min)
        )


def place(fusion: Fusion, found: Operands, layer: Layer, shape: list[Size]) -> None:
    rewrite, site, (groups, _, depth, channels) = fusion.rewrite, fusion.layer, layer.weights.shape
    shift = 128 * (layer.weights.dtype == np.uint8)
    zeros = found.zeros.astype(np.int32) - shift
    layer.weights = padded((layer.weights.astype(np.int16) - shift).astype(np.int8), 2, QUAD)
    form = for_bytes(rewrite.vectors, layer.weights)
    pixel = Pixel(found.x.dtype, form.source, groups, depth, summed=bool(zeros.any()))
    layer.apart, layer.stride = pixel.apart, groups * pixel.apart
    kernel = Kernel(site.operator.lower(), shape)
    operands = [prepared(rewrite, site, found, pixel), site.constant(pack(layer.weights)), found.zero]
    finish = Finish(fusion, kernel, operands, groups * channels)
    finish.keep(WEIGHT_SUMS, layer.weights.sum(axis=(1, 2), dtype=np.int32).ravel())
    finish.keep(WEIGHT_ZEROS, zeros if pixel.summed else None)
    finish.keep(SCALE, found.scales)
    finish.keep(BIAS, found.bias)
    IntegerTiles(layer, form, rewrite.vectors, kernel, finish).write_for(pixel)
    finish.close()


class IntegerTiles(Tiles):
    """Its third operand is the input's zero point."""

    def write_for(self, pixel: Pixel) -> None:
        self.pixel, self.zero = pixel, pixel.zero(pixel.widened(self.code.binding(2, "i8").load()))
        self.write()

    def padding(self) -> Memory:
        code, pixel, element = self.code, self.pixel, self.image.element
        padding = code.stack(self.layer.stride, element)
        with code.each(0, self.layer.stride, pixel.apart) as first:
            with code.each(0, pixel.filled) as i:
                (padding + (first + i)).store(self.zero.convert("trunc", element))
            if pixel.summed:
                (padding + (first + pixel.filled)).store(self.zero.like(0))
        return padding

    def corrected(self, total: llvm.Value, pixel: llvm.Value, reads: llvm.Value, channel: llvm.Value) -> llvm.Value:
        total -= self.zero.spread(total.lanes) * self.finish.row(WEIGHT_SUMS, channel, total.kind)
        if not self.pixel.summed:
            return total

        def add(tap: llvm.Value, sums: list[llvm.Value]) -> list[llvm.Value]:
            return [sums[0] + (self.tap(pixel, tap) + (reads + self.pixel.filled)).load("i32")]

        (inputs,) = self.code.fold(self.taps, [self.zero.like(0)], add)
        return total - inputs.spread(total.lanes) * self.finish.row(WEIGHT_ZEROS, channel, total.kind)


def prepared(rewrite: Rewrite, site: Site, found: Operands, pixel: Pixel) -> Value:
    x, key = found.x, f"{found.x.name} less {found.zero.name} as {pixel}"
    if pixel.given == pixel.wanted and pixel.apart == pixel.depth:
        return x
    if key not in rewrite.made:
        kernel = Kernel("prepare", [*sizes(x)[:-1], pixel.groups * pixel.apart])
        write_preparation(kernel, pixel, rewrite.vectors.lanes)
        element, stated = helper.np_dtype_to_tensor_dtype(pixel.wanted), [*x.shape[:-1], pixel.groups * pixel.apart]
        rewrite.made[key] = rewrite.call(site, kernel, [x, found.zero], element, stated)
    return rewrite.made[key]


def write_preparation(kernel: Kernel, pixel: Pixel, lanes: int) -> None:
    """What lies between a group's last channel and a multiple of four is left as it is, since its weights are 0."""
    code, lanes = kernel.code, 4 * lanes
    source, out = code.binding(0, "i8"), code.binding(2, element_for(pixel.wanted))
    given = pixel.widened(code.binding(1, "i8").load())
    shift, whole = pixel.zero(given) - given, pixel.depth // lanes
    with each_row(kernel, times(*kernel.shape[:-1], pixel.groups), pixel.depth) as row:

        def move(first: llvm.Value, width: int) -> llvm.Value:
            x = pixel.widened((source + (row * pixel.depth + first)).load(vector(width, "i8")))
            (out + (row * pixel.apart + first)).store((x + shift.spread(width)).convert("trunc", x.of(out.element)))
            return x

        (sums,) = code.fold(
            whole, [code.constant(0, vector(lanes, "i32"))], lambda i, s: [s[0] + move(i * lanes, lanes)]
        )
        if rest := pixel.depth % lanes:
            sums += move(code.constant(whole * lanes), rest).widen(lanes)
        if pixel.summed:
            (out + (row * pixel.apart + pixel.filled)).store(sums.across(llvm.Value.__add__) - given * pixel.depth)
