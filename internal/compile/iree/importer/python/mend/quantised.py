"""Quantised operators."""

import numpy as np
import onnx

from .builder import Site, Value, rule

FLOAT = onnx.TensorProto.FLOAT


def is_single(x: Value | None) -> bool:
    return not x or all(size == 1 for size in x.shape)


def rounded(real: Value, zero: Value) -> Value:
    """Takes a number of steps."""
    site, limits = real.site, np.iinfo(zero.dtype)
    shifted = site.op("Round", real) + zero.cast(FLOAT)
    return site.op("Clip", shifted, real.like(limits.min), real.like(limits.max)).cast(zero.element)


@rule("QLinearConv")
def conv(site: Site) -> Value | None:
    """With a scale for each channel, IREE adds the bias as if it were a real number, and not a count of steps.

    The sums are of whole numbers, so a float32 holds them exactly up to 2^24.
    """
    x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero = (site[i] for i in range(8))
    if is_single(w_scale) and is_single(w_zero) and not site.scope.for_kernels:
        return None
    rank, bias = len(w.shape), site.optional(8)
    filters = w.cast(FLOAT) - w_zero.cast(FLOAT).along(0, rank)
    sums = site.op("Conv", x.cast(FLOAT) - x_zero.cast(FLOAT), filters, bias and bias.cast(FLOAT), **site.given)
    return rounded(sums * (x_scale * w_scale / y_scale).along(1, rank), y_zero)


@rule("QLinearMatMul")
def product(site: Site) -> Value | None:
    """IREE is right only for two matrices with one scale each."""
    a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero = (site[i] for i in range(8))
    plain = len(a.shape) == len(b.shape) == 2 and all(map(is_single, (a_scale, a_zero, b_scale, b_zero)))
    if plain and not site.scope.for_kernels:
        return None
    sums = site.op("MatMulInteger", a, b, a_zero, b_zero).cast(FLOAT)
    return rounded(sums * (by_row(a_scale).cast(FLOAT) * b_scale.cast(FLOAT) / y_scale.cast(FLOAT)), y_zero)


def by_row(x: Value) -> Value:
    return x.along(0, 2) if len(x.shape) == 1 and not is_single(x) else x


@rule("MatMulInteger")
def integer_product(site: Site) -> list[Value] | None:
    """A list of zero points for A has one for each row, and IREE spreads it over the columns."""
    if (zero := site.optional(2)) and by_row(zero) is not zero:
        return site.again(site[0], site[1], by_row(zero), site.optional(3))
    return None


@rule("DequantizeLinear")
def dequantise_open(site: Site) -> Value | None:
    """IREE's own fails once it finds out a size that is open in the operand, and not in the result."""
    x, scale, zero = site[0], site[1], site.optional(2)
    if not x.is_ranked or None not in x.shape or x.dtype not in (np.int8, np.uint8):
        return None
    if scale.element != FLOAT or scale.shape or (zero and zero.shape) or site.get("output_dtype", 0) not in (0, FLOAT):
        return None
    return (x.cast(FLOAT) - zero.cast(FLOAT) if zero else x.cast(FLOAT)) * scale


@rule("DynamicQuantizeLinear")
def quantise_by_range(site: Site) -> list[Value] | None:
    """For a tensor of zeros, IREE divides by a scale of 0. ONNX Runtime takes 1."""
    if site.scope.for_kernels and site[0].is_ranked and not site.node.domain:
        return None
    x, zero = site[0], site[0].like(0)
    low, high = (site.op(f"Reduce{end}", site.op(end, x, zero), keepdims=0) for end in ("Min", "Max"))
    scale = site.op("Where", low < high, (high - low) / 255, x.like(1))
    point = rounded(site.op("Neg", low) / scale, site.constant(np.uint8(0)))
    return [rounded(x / scale, point), scale, point]


@rule("QLinearAveragePool")
def pool(site: Site) -> Value:
    if site.get("channels_last"):
        site.refuse("channels_last=1")
    real = site.op("DequantizeLinear", site[0], site[1], site.optional(2))
    mean = site.op("AveragePool", real, **site.without("channels_last"))
    return site.op("QuantizeLinear", mean, site[3], site.optional(4))


@rule("QLinearAdd QLinearMul QLinearSigmoid QLinearLeakyRelu QLinearGlobalAveragePool")
def between_layers(site: Site) -> Value | None:
    """In these terms, it can be part of a layer's kernel or share its layout."""
    if not site.scope.for_kernels or site.get("channels_last"):
        return None
    last = 6 if site.operator in ("QLinearAdd", "QLinearMul") else 3
    reals = [site.op("DequantizeLinear", site[i], site[i + 1], site.optional(i + 2)) for i in range(0, last, 3)]
    real = site.op(site.operator.removeprefix("QLinear"), *reals, **site.without("channels_last"))
    return site.op("QuantizeLinear", real, site[last], site.optional(last + 1) or site[0].like(0))
