"""DynamicQuantizeLinear. One kernel finds the ranges of a few stretches, and one for each result works from those."""

import numpy as np
import onnx
from mend.builder import Site

from .dispatch import Kernel, Size, pieces, times
from .elements import quantise
from .llvm import Code, Memory, Value, vector
from .rewrite import Rewrite, sizes

FLOAT, UINT8 = onnx.TensorProto.FLOAT, onnx.TensorProto.UINT8
STRETCHES = 8
EXTREME = 1e25
ELEMENTS = 1 << 13  # for a workgroup that quantises them


def quantise_by_range(rewrite: Rewrite, site: Site) -> bool:
    """Mend has left it to us, so it takes every node."""
    x, lanes = rewrite.twins.get(site[0].name, site[0]), 4 * rewrite.vectors.lanes
    write_ranges(kernel := Kernel("ranges", [2 * STRETCHES], STRETCHES), times(*sizes(x)), lanes)
    ranges = rewrite.call(site, kernel, [x], FLOAT, [2 * STRETCHES])
    write_bytes(kernel := Kernel("quantise", sizes(x)), lanes, fuses=rewrite.vectors.fuses)
    result = rewrite.call(site, kernel, [x, ranges], UINT8, x.shape)
    rewrite.give(site, site.result.name, result, twin=site[0].name in rewrite.twins)
    for name, part, element in zip(site.node.output[1:], ("scale", "zero"), (FLOAT, UINT8), strict=False):
        code = (kernel := Kernel(part, [])).code
        scale, zero = parameters(code.binding(0))
        code.binding(1).store(scale if element == FLOAT else zero.convert("trunc", "i8"))
        if name:
            rewrite.give(site, name, rewrite.call(site, kernel, [ranges], element, []), twin=False)
    return True


def stretch(code: Code, count: Value, most: Value | int) -> tuple[Value, Value]:
    """A workgroup's first element, and how many it has."""
    start = (code.workgroup() * most).at_most(count)
    return start, (count - start).at_most(most)


def write_ranges(kernel: Kernel, count: Size, lanes: int) -> None:
    """Stores the least numbers, and then the greatest. Each range includes 0."""
    code, zeros = kernel.code, kernel.code.constant(0, vector(lanes))
    start, length = stretch(code, kernel.size(count), kernel.size(times(pieces(count, STRETCHES * lanes), lanes)))
    source, out = code.binding(0) + start, code.binding(1) + code.workgroup()

    def widened(x: Value, ends: list[Value]) -> list[Value]:
        return [ends[0].at_most(x), ends[1].at_least(x)]

    tail = (source + length // lanes * lanes).load_some(code.first_lanes(length % lanes, lanes), zeros)
    low, high = code.fold(
        length // lanes, widened(tail, [zeros] * 2), lambda i, ends: widened((source + i * lanes).load(tail.kind), ends)
    )
    out.store(low.across(Value.at_most))
    (out + STRETCHES).store(high.across(Value.at_least))


def parameters(ranges: Memory) -> tuple[Value, Value]:
    """The scale and the zero point. For a tensor of zeros, ONNX Runtime takes a scale of 1."""
    low = ranges.load(vector(STRETCHES)).across(Value.at_most)
    high = (ranges + STRETCHES).load(vector(STRETCHES)).across(Value.at_least)
    scale = (low < high).choose((high - low) / np.iinfo(np.uint8).max, 1)
    return scale, quantise(low.like(0) - low / scale, low.like(0), 0)


def write_bytes(kernel: Kernel, lanes: int, *, fuses: bool) -> None:
    """A division takes longer than all the rest. A product with the reciprocal rounds to the same quotient once its
    exact remainder has corrected it, unless the scale is so small or large that one of those leaves the range."""
    code, count = kernel.code, times(*kernel.shape)
    kernel.work, (start, length) = pieces(count, ELEMENTS), stretch(code, kernel.size(count), ELEMENTS)
    source, out, (scale, zero) = code.binding(0) + start, code.binding(2, "i8") + start, parameters(code.binding(1))
    is_usual = (scale.like(1 / EXTREME) < scale).apply("and", scale < EXTREME)
    whole, zero = is_usual.choose(length // lanes * lanes, 0), zero.convert("sitofp", "f32")
    inverse, negated = (scale.like(1) / scale).spread(lanes), (scale * -1).spread(lanes)
    for first, end, width in (0, whole, lanes), (whole, length, 1):
        with code.each(first, end, width) as i:
            x = (source + i).load(vector(width))
            if fuses and width > 1:
                near = x * inverse
                steps = near.call("fma", negated, x).call("fma", inverse, near)
            else:
                steps = x / scale.spread(width)
            steps = quantise(steps, zero.spread(width), 0)
            (out + i).store(steps.convert("trunc", steps.of("i8")))
