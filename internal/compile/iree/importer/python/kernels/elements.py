"""The element-wise operators that a kernel applies to its sums before it stores them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import onnx

from .llvm import Value

WHOLE = 1.5 * 2**23  # a sum with it has no fraction, and its low bits are those of an integer


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """They go from the constant term up."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.call("fmuladd", x, coefficient)
    return total


def exp(x: Value) -> Value:
    """Is 2^n e^r, with r within half of ln 2. It gives 0 below e^-87.7, and stops growing at e^88."""
    high = 355 / 512  # its product with n is exact
    x = x.at_least(-88).at_most(88)
    shifted = x.call("fmuladd", 1 / math.log(2), WHOLE)
    n = shifted - WHOLE
    r = n.call("fmuladd", high - math.log(2), n.call("fmuladd", -high, x))
    power = (shifted.convert("bitcast", x.of("i32")) + 127).apply("shl", 23).convert("bitcast", x.kind)
    return polynomial(r, [1 / math.factorial(k) for k in range(8)]) * power


def sigmoid(x: Value) -> Value:
    small = exp(x.like(0) - x.call("fabs"))
    return (x < 0).choose(small, 1) / (small + 1)


def tanh(x: Value) -> Value:
    """Near 0 the quotient would lose its digits, so the series serves there."""
    small = exp(x.call("fabs") * -2)
    far = ((x.like(1) - small) / (small + 1)).call("copysign", x)
    return (x.call("fabs") < 0.125).choose(x * polynomial(x * x, [1, -1 / 3, 2 / 15, -17 / 315]), far)


def erf(x: Value) -> Value:
    """Formula 7.1.26 of Abramowitz and Stegun, good to 1.5e-7, and the series near 0."""
    t, square = x.like(1) / x.call("fabs").call("fmuladd", 0.3275911, 1), x * x
    tail = t * polynomial(t, [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429])
    far = (x.like(1) - tail * exp(x.like(0) - square)).call("copysign", x)
    series = [2 / math.sqrt(math.pi) * (-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in range(4)]
    return (square < 1 / 16).choose(x * polynomial(square, series), far)


def hard_sigmoid(x: Value, alpha: float = 0.2, beta: float = 0.5) -> Value:
    return x.call("fmuladd", alpha, beta).at_least(0).at_most(1)


def leaky(x: Value, alpha: Value | float = 0.01) -> Value:
    return (x < 0).choose(x * alpha, x)


def gelu(x: Value, approximate: str = "none") -> Value:
    if approximate == "tanh":
        return x * sigmoid(x * polynomial(x * x, [1, 0.044715]) * math.sqrt(8 / math.pi))
    return x * 0.5 * (erf(x * math.sqrt(0.5)) + 1)


def rounded(x: Value) -> Value:
    """To even. A sum with 2^23 has no fraction, and the oldest x86-64 has no instruction for it."""
    size = x.call("fabs")
    return (size < 2**23).choose((size + 2**23 - 2**23).call("copysign", x), x)


def to_float(x: Value) -> Value:
    return x if x.is_real else x.convert("uitofp" if x.kind == x.of("i1") else "sitofp", x.of("f32"))


def cast(x: Value, to: int, **_: Any) -> Value:  # noqa: ANN401
    """Every integer is held in 32 bits."""
    if to == onnx.TensorProto.FLOAT:
        return to_float(x)
    if x.kind != x.of("i32"):
        x = x.convert("fptosi" if x.is_real else "zext", x.of("i32"))
    if to == onnx.TensorProto.INT32:
        return x
    return x.convert("trunc", x.of("i8")).convert("sext" if to == onnx.TensorProto.INT8 else "zext", x.kind)


def quantise(x: Value, scale: Value, zero: Value, lowest: int) -> Value:
    """The zero point is a float. A NaN becomes the lowest byte."""
    steps, low = x / scale, zero.like(lowest) - zero
    steps = (low < steps).choose(steps, low).at_most(low + 255)
    return (steps + WHOLE).convert("bitcast", x.of("i32")) - (low + WHOLE).convert("bitcast", x.of("i32")) + lowest


# Each takes its operator's operands in order, and its attributes by name.
FUNCTIONS: dict[str, Callable[..., Value]] = {
    "Add": Value.__add__,
    "Sub": Value.__sub__,
    "Mul": Value.__mul__,
    "Div": Value.__truediv__,
    "Identity": lambda x: x,
    "Cast": cast,
    "Round": rounded,
    "Relu": lambda x: x.at_least(0),
    "LeakyRelu": leaky,
    "PRelu": leaky,
    "Less": Value.__lt__,  # mend has put Clip, Max and Min in these five
    "Greater": lambda x, y: y < x,
    "IsNaN": lambda x: x.code.define(x.of("i1"), f'llvm.fcmp "uno" {x}, {x} : {x.kind}'),
    "Or": lambda x, y: x.apply("or", y),
    "Where": Value.choose,
    "HardSigmoid": hard_sigmoid,
    "HardSwish": lambda x: x * hard_sigmoid(x, 1 / 6),
    "Sigmoid": sigmoid,
    "Tanh": tanh,
    "Erf": erf,
    "Gelu": gelu,
}
