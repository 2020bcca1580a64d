"""Takes the float layers that have constant weights."""

import math

import numpy as np
import onnx
from mend.builder import Site, Value

from . import winograd
from .dispatch import Kernel, Size, times
from .finish import BIAS, Finish
from .fusion import Fusion
from .panels import pack, padded
from .products import Depthwise, Product
from .rewrite import Rewrite, channels_last, follows, sizes
from .tiles import Tiles
from .windows import MOST_TAPS, Axis, Layer, axes_of

FLOAT = onnx.TensorProto.FLOAT


def tiled(
    fusion: Fusion, x: Value, layer: Layer, product: Product, shape: list[Size], bias: np.ndarray | None
) -> Finish:
    """Writes a layer's kernel."""
    site, (groups, _, _, channels) = fusion.layer, layer.weights.shape
    kernel = Kernel(site.operator.lower(), shape)
    finish = Finish(fusion, kernel, [x, site.constant(pack(layer.weights))], groups * channels)
    finish.keep(BIAS, bias)
    Tiles(layer, product, fusion.rewrite.vectors, kernel, finish).write()
    return finish


def is_image(x: Value) -> bool:
    return x.element == FLOAT and x.is_ranked and len(x.shape) in (3, 4)


def lay_over(site: Site, axes: list[Axis], layer: Layer) -> list[Size] | None:
    """Gives a layer its axes, and returns the shape of its result's twin."""
    groups, taps, _, channels = layer.weights.shape
    shape = [layer.batch, *(axis.places for axis in axes), groups * channels]
    layer.y, layer.x = [Axis(), *axes][-2:]
    stated = site.result.shape
    return shape if taps <= MOST_TAPS and follows([stated[i] for i in channels_last(len(stated))], shape) else None


def slide(
    rewrite: Rewrite, site: Site, axes: list[Axis], layer: Layer, product: Product, bias: np.ndarray | None = None
) -> bool:
    if shape := lay_over(site, axes, layer):
        tiled(Fusion(rewrite, site, twin=True), rewrite.last(site[0], len(shape)), layer, product, shape, bias).close()
    return bool(shape)


def parameters(rewrite: Rewrite, site: Site) -> tuple[np.ndarray, np.ndarray | None] | None:
    """The weights and the bias, if they are constants."""
    weights, bias = rewrite.constant(site[1]), site.optional(2)
    if weights is None or not weights.size or (bias and rewrite.constant(bias) is None):
        return None
    return weights, bias.constant if bias else None


def by_group(weights: np.ndarray, groups: int) -> np.ndarray:
    """Turns a convolution's into a Layer's."""
    return weights.reshape(groups, len(weights) // groups, weights.shape[1], -1).transpose(0, 3, 2, 1)


def convolution(rewrite: Rewrite, site: Site) -> bool:
    if not is_image(site[0]) or not (found := parameters(rewrite, site)):
        return False
    (weights, bias), groups, batch, lanes = found, site.get("group", 1), sizes(site[0])[0], rewrite.vectors.lanes
    filters, depth, *taps = weights.shape
    if not (axes := axes_of(site, taps)):
        return False
    if groups == filters > 1 and depth == 1:
        return slide(rewrite, site, axes, Layer(by_group(weights, 1), filters, batch), Depthwise(lanes), bias)
    weights = by_group(weights, groups)
    if winograd.suits(layer := Layer(weights, depth, batch), axes) and (shape := lay_over(site, axes, layer)):
        winograd.place(rewrite, site, layer, shape, bias)
        return True
    if groups == axes[-1].dilation == 1 and not axes[-1].is_padded:  # a row of taps is one run of memory
        weights = weights.reshape(1, -1, taps[-1] * depth, filters)
    return slide(rewrite, site, axes, Layer(weights, groups * depth, batch, apart=depth), Product(lanes), bias)


def transposed_convolution(rewrite: Rewrite, site: Site) -> bool:
    """Is an ordinary one that makes a patch of pixels, a stride high and wide, at each place. Its ends are cut off.

    With a stride of 2, the taps [a, b, c] give the even pixels by [c, a] and the odd ones by [0, b].
    """
    if not is_image(site[0]) or not (found := parameters(rewrite, site)) or site.get("output_shape"):
        return False
    (weights, bias), (batch, _, *image) = found, sizes(site[0])
    (depth, filters, *taps), rank = weights.shape, len(image)
    strides, pads = site.get("strides", [1] * rank), site.get("pads", [0] * 2 * rank)
    plain = {"group": 1, "dilations": [1] * rank, "auto_pad": "NOTSET"}
    if any(site.get(name, usual) != usual for name, usual in plain.items()) or min(pads) < 0:
        return False
    axes, cuts = [], []
    for i, (size, stride, extra) in enumerate(zip(image, strides, site.get("output_padding", [0] * rank), strict=True)):
        weights = padded(weights, 2 + i, stride)
        reach, beyond = weights.shape[2 + i] // stride, taps[i] + extra - pads[rank + i] - stride
        before, after = reach - 1 - pads[i] // stride, max(0, math.ceil(beyond / stride))
        if before < 0:
            return False
        axes.append(Axis(size if isinstance(size, int) else ("size", 0, 1 + i), reach, before=before, after=after))
        cuts.append((pads[i] % stride, after * stride - beyond))
    y, x = [Axis(), *axes][-2:]
    down, across = [1, *strides][-2:]
    weights = weights.reshape(depth, filters, y.taps, down, x.taps, across)[:, :, ::-1, :, ::-1]
    weights = weights.transpose(3, 2, 4, 0, 5, 1).reshape(down, y.taps * x.taps, depth, across * filters)
    shape = [batch, *(times(axis.places, stride) for axis, stride in zip(axes, strides, strict=True)), filters]
    whole = [size if isinstance(size, int) else None for size in shape]
    stated = [site.result.shape[axis] for axis in channels_last(2 + rank)]
    left = [size and size - sum(cut) for size, cut in zip(whole, [(0, 0), *cuts, (0, 0)], strict=True)]
    if stated != left or y.taps * x.taps > MOST_TAPS:
        return False
    fusion, layer = (
        Fusion(rewrite, site, twin=True, reads_others=False),
        Layer(weights, depth, batch, y, x, stacked=True),
    )
    finish = tiled(fusion, rewrite.last(site[0], 2 + rank), layer, Product(rewrite.vectors.lanes), shape, bias)
    result = finish.call(whole)
    if np.any(cuts):
        bounds = [first for first, _ in cuts], [-last or np.iinfo(np.int64).max for _, last in cuts], range(1, 1 + rank)
        result = rewrite.add(site, "Slice", [result, *map(site.constant, bounds)], result.element, stated)
    finish.give(result)
    return True


def rows_of(site: Site, weights: np.ndarray) -> list[Size] | None:
    """The shape of a product with a constant matrix."""
    if weights.ndim != 2 or not weights.size or not site[0].is_ranked or not site[0].shape or site.get("transA"):
        return None
    shape = [*sizes(site[0])[:-1], weights.shape[1]]
    return shape if follows(site.result.shape, shape) and site.result.shape[-1] else None


def is_row(bias: np.ndarray | None) -> bool:
    return bias is None or math.prod(bias.shape[:-1]) == 1


def product(rewrite: Rewrite, site: Site) -> bool:
    if site[0].element != FLOAT or not (found := parameters(rewrite, site)):
        return False
    weights, bias = found
    weights = (weights.T if site.get("transB") else weights) * np.float32(site.get("alpha", 1))
    if not (shape := rows_of(site, weights)) or not is_row(bias):
        return False
    bias = None if bias is None else bias.ravel() * site.get("beta", 1)
    layer = Layer(weights[None, None], len(weights), times(*shape[:-1]))
    tiled(Fusion(rewrite, site, twin=False), site[0], layer, Product(rewrite.vectors.lanes), shape, bias).close()
    return True
