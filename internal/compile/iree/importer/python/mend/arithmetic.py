"""Element-wise operators, reductions and products."""

import functools
import math

import numpy as np
import onnx

from .builder import Site, Value, rule

# Their sum is a turn. The first two have so few bits that a whole number of turns times either is exact.
TURN = (6.28125, 0.0019350051879882812, 3.019915981956753e-07)
LARGEST_DETERMINANT = 4


def is_real(x: Value) -> bool:
    return x.dtype.kind not in "biu"


@rule("Softplus")
def softplus(site: Site) -> Value:
    """IREE's takes the exponential of any x, which overflows at 89."""
    return site.op("Relu", site[0]) + site.op("Softplus", site.op("Neg", site.op("Abs", site[0])))


@rule("Softsign")
def softsign(site: Site) -> Value:
    """IREE has it only from opset 22, and recurrent layers use it."""
    return site[0] / (site.op("Abs", site[0]) + 1)


@rule("Sin Cos")
def wave(site: Site) -> Value | None:
    """IREE takes whole turns away in one rounded product, which leaves an error of 0.001 at 10,000."""
    x = site[0]
    if x.dtype != np.float32:
        return None
    turns = site.op("Round", x / math.tau)
    for part in TURN:
        x -= turns * part
    return site.op(site.operator, x)


@rule("Log")
def log(site: Site) -> Value | None:
    """IREE takes a denormal for the least normal number."""
    x = site[0]
    if x.dtype != np.float32:
        return None
    tiny = x < np.finfo(np.float32).tiny
    result = site.op("Log", site.op("Where", tiny, x * 2**24, x))
    return site.op("Where", tiny, result - math.log(2**24), result)


@rule("Pow")
def power(site: Site) -> Value | None:
    """IREE's goes through a logarithm, and so is NaN for a negative base, unless it can multiply the power out."""
    x, known = site[0], site[1].constant
    if is_real(x) and known is not None and known.size == 1 and (known.item() % 1 or 1 <= known.item() <= 4):
        return None
    if not is_real(x) and is_real(site[1]) and (known is None or (known % 1).any()):
        site.refuse("a base that is an integer, and an exponent that may not be")
    p = site[1] if is_real(site[1]) else site[1].cast(onnx.TensorProto.FLOAT)
    size, half = site.op("Pow", site.op("Abs", x), site[1].cast(x.element)), p * 0.5
    of_negative = site.op("Where", site.op("Floor", half) < half, site.op("Neg", size), size)
    if is_real(x):
        of_negative = site.op("Where", site.op("Floor", p) < p, x.like(np.nan), of_negative)
    return site.op("Where", site.op("Equal", p, p.like(0)), x.like(1), site.op("Where", x < 0, of_negative, size))


@rule("BitShift")
def shift(site: Site) -> Value:
    """IREE leaves a count outside the type's width to the processor, which wraps it. ONNX shifts every bit out."""
    x, count = site[0], site[1]
    far = site.op("Or", count < 0, count > 8 * x.dtype.itemsize - 1)
    rest = x.like(0)
    if site.get("direction") == "RIGHT" and x.dtype.kind == "i":
        rest = site.op("Where", x < 0, x.like(-1), rest)
    return site.op("Where", far, rest, site.op("BitShift", x, site.op("Where", far, x.like(0), count), **site.given))


@rule("Asinh")
def inverse_sinh(site: Site) -> Value:
    """IREE adds x to the root of x^2 + 1, and for a negative x the two cancel."""
    size = site.op("Asinh", site.op("Abs", site[0]))
    return site.op("Where", site[0] < 0, site.op("Neg", size), size)


@rule("Det")
def determinant(site: Site) -> Value:
    """IREE eliminates without choosing pivots, and so divides by zero. This expands by minors."""
    size = site[0].shape[-1] or site.refuse("an open size", sizes=True)
    if size > LARGEST_DETERMINANT:
        site.refuse(f"a matrix larger than {LARGEST_DETERMINANT} x {LARGEST_DETERMINANT}")

    @functools.cache
    def minor(*columns: int) -> Value:
        row = site.op("Gather", site[0], size - len(columns), axis=-2)
        terms = [site.op("Gather", row, column, axis=-1) for column in columns]
        if len(columns) > 1:
            terms = [term * minor(*columns[:i], *columns[i + 1 :]) * (-1) ** i for i, term in enumerate(terms)]
        return functools.reduce(Value.__add__, terms)

    return minor(*range(size))


@rule("Equal")
def equal(site: Site) -> Value | None:
    """IREE takes x == x for true, and that is how some programs ask whether x is a number."""
    return site.op("Not", site.op("IsNaN", site[0])) if site[0] == site[1] and is_real(site[0]) else None


@rule("Sign")
def sign(site: Site) -> Value | None:
    """IREE's loses a NaN, as do the next two."""
    x = site[0]
    return site.op("Where", x < 0, x.like(-1), site.op("Where", x > 0, x.like(1), x)) if is_real(x) else None


@rule("Clip")
def clip(site: Site) -> Value | None:
    x, low, high = site[0], site.optional(1), site.optional(2)
    if not is_real(x) or site.given:
        return None
    x = site.op("Where", x < low, low, x) if low else x
    return site.op("Where", x > high, high, x) if high else x


@rule("Max Min")
def extreme(site: Site) -> Value | None:
    if not is_real(result := site[0]):
        return None
    for other in filter(None, site.inputs[1:]):
        wins = result < other if site.operator == "Max" else result > other
        result = site.op("Where", site.op("Or", wins, site.op("IsNaN", other)), other, result)
    return result


@rule("Gemm")
def gemm(site: Site) -> Value | None:
    """Without C, IREE forgets alpha. With a beta of 0, no runtime reads C."""
    alpha: float = site.get("alpha", 1)
    if not is_real(site[0]) and (alpha % 1 or site.get("beta", 1) % 1):
        site.refuse("a fraction for alpha or beta, and integers to multiply")
    if site.get("beta", 1) if site.optional(2) else alpha == 1:
        return None
    product = site.op("Gemm", site[0], site[1], **site.without("alpha", "beta"))
    return product if alpha == 1 else product * alpha


@rule("FusedMatMul")
def fused_product(site: Site) -> Value | None:
    if site.get("alpha", 1) == 1 or site.get("transBatchA") or site.get("transBatchB"):
        return None
    a, b = (
        site.op("Transpose", x, perm=[*range(rank - 2), rank - 1, rank - 2]) if site.get(flag) and rank > 1 else x
        for x, flag, rank in ((site[0], "transA", len(site[0].shape)), (site[1], "transB", len(site[1].shape)))
    )
    return site.op("MatMul", a, b) * float(site.get("alpha"))


@rule("CumSum")
def sum_before(site: Site) -> Value | None:
    """IREE takes each element away from the sum that includes it, and a large one has rounded the others away."""
    x, axis = site[0], site[1].constant
    if not site.get("exclusive") or not is_real(x) or axis is None:
        return None
    axis, rank = axis.item(), len(x.shape)
    pads = np.zeros((2, rank), np.int64)
    pads[site.get("reverse", 0), axis] = 1
    ends = ([1], [np.iinfo(np.int64).max]) if site.get("reverse") else ([0], [-1])
    shifted = site.op("Slice", site.op("Pad", x, pads.ravel()), *ends, [axis])
    return site.op("CumSum", shifted, site[1], **site.without("exclusive"))


@rule("ArgMax ArgMin")
def last_extreme(site: Site) -> None:
    """For the last index, IREE reverses the axis and subtracts from its size, which it takes for -1 if it is open."""
    if site.get("select_last_index") and site[0].shape[site.get("axis", 0)] is None:
        site.refuse("select_last_index=1 along an axis of open size", sizes=True)


@rule("ReduceLogSumExp")
def log_sum_exp(site: Site) -> Value | None:
    """IREE's exponentials overflow, unless the largest value is taken away first."""
    x, rest = site[0], site.inputs[1:]
    if not is_real(x) or 0 in x.shape or (rest and rest[0] and rest[0].constant is None):
        return None
    top = site.op("ReduceMax", x, *rest, keepdims=1, **site.without("keepdims"))
    top = site.op("Where", site.op("Abs", top) < np.inf, top, x.like(0))
    return site.op("ReduceLogSum", site.op("Exp", x - top), *rest, **site.given) + site.op(
        "ReduceMax", top, *rest, **site.given
    )


@rule("ScatterElements ScatterND")
def whole_mean(site: Site) -> None:
    """IREE rounds it towards zero, and ONNX down."""
    if site.get("reduction") == "mean" and site[0].dtype.kind in "iu":
        site.refuse(f"reduction=mean, for {site[0].dtype}")


@rule("PRelu")
def prelu(site: Site) -> Value | None:
    """Before opset 7, a list of slopes had one for each channel. Since then it broadcasts like any operand."""
    x, slope = site[0], site[1]
    if site.scope.written_for >= 7 or len(slope.shape) != 1:
        return None
    return site.op("PRelu", x, slope.along(1, len(x.shape)))


@rule("Cast CastLike QuantizeLinear")
def narrow(site: Site) -> None:
    """IREE turns a value beyond an 8-bit float's range into NaN, where ONNX saturates."""
    if "FLOAT8" in onnx.TensorProto.DataType.Name(site.result.element) and site.get("saturate", 1):
        site.refuse("saturate=1, for an 8-bit float")


@rule("RotaryEmbedding")
def rotary(site: Site) -> None:
    if not site.node.domain:
        site.refuse("ONNX's order of operands, and IREE reads ONNX Runtime's")
    if len(site[0].shape) != 4:
        site.refuse("an input without an axis of heads")
    if site.get("scale", 1) != 1:
        site.refuse(f"scale={site.get('scale')}")


@rule("Mod")
def real_remainder(site: Site) -> Value | None:
    """IREE takes away a multiple of the rounded quotient, so that 1 mod 0.1 is about 0, and not just under 0.1."""
    if not is_real(site[0]) or site[0].element == onnx.TensorProto.DOUBLE:
        return None
    wide = (site[i].cast(onnx.TensorProto.DOUBLE) for i in range(2))
    return site.op("Mod", *wide, **site.given).cast(site[0].element)
