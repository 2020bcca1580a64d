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
    """Takes no positive number. It is 2^n 2^f, with f within a half, and gives 0 below e^-87.7."""
    x, bias = x.at_least(-88), WHOLE + 127
    shifted = x.call("fmuladd", 1 / math.log(2), bias)
    fraction = x.call("fmuladd", 1 / math.log(2), x.like(bias) - shifted)
    power = shifted.convert("bitcast", x.of("i32")).apply("shl", 23).convert("bitcast", x.kind)
    return polynomial(fraction, [1, 0.693147, 0.24022242, 0.055507336, 0.009671513, 0.0013264727]) * power


def sigmoid(x: Value) -> Value:
    small = exp(x.like(0) - x.call("fabs"))
    return (x < 0).choose(small, 1) / (small + 1)


def s_curve(x: Value, end: float, above: Sequence[float], below: Sequence[float]) -> Value:
    """An odd function that is 1 from its end on. The quotients were fitted for a relative error of 4e-7 in float32."""
    square = (x * x).at_most(end * end)
    return (x * polynomial(square, above) / polynomial(square, below)).at_least(-1).at_most(1)


def tanh(x: Value) -> Value:
    above = [1, 0.13381033, 0.0034955968, 2.0609215e-05, 1.3354826e-08]
    return s_curve(x, 9, above, [1, 0.46714348, 0.025877016, 0.00032856487, 7.77663e-07])


def erf(x: Value) -> Value:
    above = [1.1283791, 0.19354396, 0.0531016, 0.003883296, 0.00028456468, 1.9867891e-06]
    return s_curve(x, 4, above, [1, 0.5048564, 0.115349546, 0.015207156, 0.0011855592, 3.742018e-05])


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


def quantise(steps: Value, zero: Value, lowest: int) -> Value:
    """Takes a quotient by the scale, and the zero point as a float. A NaN becomes the lowest byte."""
    low = zero.like(lowest) - zero
    steps = (low < steps).choose(steps, low).at_most(low + 255)
    return (
        (steps + WHOLE).convert("bitcast", steps.of("i32")) - (low + WHOLE).convert("bitcast", steps.of("i32")) + lowest
    )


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
