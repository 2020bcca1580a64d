"""The kernels that go over each row a few times while it is in the cache: softmax and layer normalisation."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
import onnx
from mend.builder import Site, Value

from . import llvm
from .dispatch import Kernel, Size, pieces, times
from .elements import exp
from .finish import BIAS, SCALE, Finish
from .fusion import Fusion
from .llvm import vector
from .rewrite import Rewrite, follows, sizes

FLOAT = onnx.TensorProto.FLOAT
ELEMENTS = 1 << 13  # for a workgroup
USUAL = 256  # what an open length is taken for


def each_row(kernel: Kernel, rows: Size, length: Size) -> AbstractContextManager[llvm.Value]:
    """Shares them among workgroups, and loops over this one's."""
    most = max(1, ELEMENTS // (length if isinstance(length, int) else USUAL))
    start, kernel.work = kernel.code.workgroup() * most, pieces(rows, most)
    return kernel.code.each(start, kernel.size(rows).at_most(start + most))


def rows_of(site: Site, x: Value) -> list[Size] | None:
    """The shape of a result that is like its operand."""
    if x.element != FLOAT or not x.is_ranked or not x.shape or x.shape[-1] == 0:
        return None
    return sizes(x) if follows(site.result.shape, sizes(x)) else None


def softmax(rewrite: Rewrite, site: Site) -> bool:
    if not (x := rewrite.softmax_input(site.result)) or not (shape := rows_of(site, x)):
        return False
    write_softmax(kernel := Kernel("softmax", shape), 2 * rewrite.vectors.lanes)
    rewrite.give(site, site.result.name, rewrite.call(site, kernel, [x], FLOAT, site.result.shape), twin=False)
    return True


def write_softmax(kernel: Kernel, lanes: int) -> None:
    """For each row: its greatest, then the exponentials and their sum, then the quotients."""
    code, kind, length = kernel.code, vector(lanes), kernel.size(kernel.shape[-1])
    source, out, whole = code.binding(0), code.binding(1), length // lanes
    last, mask, lowest = whole * lanes, code.first_lanes(length % lanes, lanes), code.constant(-np.inf, kind)
    with each_row(kernel, times(*kernel.shape[:-1]), kernel.shape[-1]) as row:
        x, y = source + row * length, out + row * length
        tail = (x + last).load_some(mask, lowest)
        (tops,) = code.fold(whole, [tail], lambda i, tops: [tops[0].at_least((x + i * lanes).load(kind))])
        top = tops.across(llvm.Value.at_least).spread(lanes)

        def add(i: llvm.Value, totals: list[llvm.Value]) -> list[llvm.Value]:
            (y + i * lanes).store(power := exp((x + i * lanes).load(kind) - top))
            return [totals[0] + power]

        tail = exp(tail - top)
        total = code.fold(whole, [tail], add)[0].across(llvm.Value.__add__)
        factor = (total.like(1) / total).spread(lanes)
        with code.each(0, last, lanes) as i:
            (y + i).store((y + i).load(kind) * factor)
        (y + last).store_some(mask, tail * factor)


def layer_normalisation(rewrite: Rewrite, site: Site) -> bool:
    if not (shape := rows_of(site, site[0])) or any(site.node.output[1:]):
        return False
    constants = [rewrite.constant(x) for x in site.inputs[1:] if x]
    rows = [row for row in constants if row is not None and row.size == np.prod(row.shape[-1:])]
    if site.get("axis", -1) not in (-1, len(shape) - 1) or len(rows) < len(constants):
        return False
    return normalise(rewrite, site, site[0], site.get("epsilon", 1e-5), rows, centres=True)


def mean_of(rewrite: Rewrite, x: Value) -> Value | None:
    """What a value is the mean of, along the last axis."""
    site = rewrite.source(x, "ReduceMean")
    if not site or not site.get("keepdims", 1) or not site[0].is_ranked:
        return None
    axes = rewrite.constant(site[1]) if site.optional(1) else site.get("axes")
    return site[0] if axes is not None and np.ravel(axes).tolist() in ([-1], [len(site[0].shape) - 1]) else None


def uncentred(rewrite: Rewrite, x: Value) -> tuple[str, bool]:
    """The name of a value, or of that from which it has taken the mean."""
    site = rewrite.source(x, "Sub")
    if site and (whole := mean_of(rewrite, site[1])) and rewrite.origin(whole) == rewrite.origin(site[0]):
        return rewrite.origin(whole), True
    return rewrite.origin(x), False


def divisor_of(rewrite: Rewrite, site: Site) -> Value | None:
    if site.operator == "Div":
        return site[1]
    inverse = rewrite.source(site[1], "Reciprocal", "Div")
    if inverse and inverse.operator == "Div":
        return inverse[1] if rewrite.number(inverse[0]) == 1 else None
    return inverse[0] if inverse else None


def spelled_normalisation(rewrite: Rewrite, site: Site) -> bool:
    """Takes the last node of c / sqrt(mean(c * c) + epsilon), where c is x or x - mean(x)."""
    if not (divisor := divisor_of(rewrite, site)) or not (root := rewrite.source(divisor, "Sqrt")):
        return False
    if not (total := rewrite.source(root[0], "Add")) or (epsilon := rewrite.number(total[1])) is None:
        return False
    if not (squares := mean_of(rewrite, total[0])) or not (square := rewrite.source(squares, "Pow", "Mul")):
        return False
    name, centres = found = uncentred(rewrite, site[0])
    is_square = rewrite.number(square[1]) == 2 if square.operator == "Pow" else uncentred(rewrite, square[1]) == found
    if not is_square or uncentred(rewrite, square[0]) != found or name in rewrite.unstored:
        return False
    return normalise(rewrite, site, Value(site, name), epsilon, [], centres=centres)


def normalise(rewrite: Rewrite, site: Site, x: Value, epsilon: float, rows: list[np.ndarray], *, centres: bool) -> bool:
    """The rows are the scale and the bias, if the node has its own."""
    shape = rows_of(site, x)
    if not shape or (known := x.shape[-1]) != site.result.shape[-1] or (rows and not known):
        return False
    kernel, lanes = Kernel("normalise", shape), 4 * rewrite.vectors.lanes
    finish = Finish(Fusion(rewrite, site, twin=False, reads_others=bool(known)), kernel, [x], known or 1)
    for name, row in zip((SCALE, BIAS), rows, strict=False):
        finish.keep(name, row)
    code, source, length = kernel.code, kernel.code.binding(0), kernel.size(shape[-1])
    whole, rest = length // lanes * lanes, known % lanes if known else 1
    stretches = [(code.constant(0), whole, lanes), (whole, length, rest)][: 1 + bool(rest)]

    def mean(term: Callable[[llvm.Value, int], llvm.Value]) -> llvm.Value:
        def add(total: llvm.Value, first: llvm.Value, end: llvm.Value, count: int) -> llvm.Value:
            steps = (end - first) // count
            return code.fold(steps, [total], lambda i, s: [s[0] + term(first + i * count, count).widen(lanes)])[0]

        total = code.constant(0, vector(lanes))
        for stretch in stretches:
            total = add(total, *stretch)
        return total.across(llvm.Value.__add__) / length.convert("uitofp", "f32")

    with each_row(kernel, times(*kernel.shape[:-1]), kernel.shape[-1]) as number:
        at, middle = number * length, code.constant(0, "f32")

        def centred(i: llvm.Value, count: int) -> llvm.Value:
            return (source + (at + i)).load(vector(count)) - middle.spread(count)

        if centres:
            middle = mean(centred)
        variance = mean(lambda i, count: (c := centred(i, count)) * c) + epsilon
        factor = variance.like(1) / variance.call("sqrt")
        for first, end, count in stretches:
            with code.each(first, end, count) as i:
                finish.store(centred(i, count) * factor.spread(count), i, at + i)
    finish.close()
    return True
