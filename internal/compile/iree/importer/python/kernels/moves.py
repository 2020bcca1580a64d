"""The kernels that only move values, where IREE's code would move each alone, or mask its vectors."""

import functools
import math

import numpy as np
import onnx
from mend.builder import Shape, Site, Value

from . import llvm
from .dispatch import MOST_AXES, MOST_OPERANDS, Kernel, Size, pieces, plus, times
from .layout import ENDLESS
from .llvm import Memory, vector
from .rewrite import Rewrite, channels_last, follows, sizes
from .rows import each_row
from .views import Matrix, copy, split_workgroup, strides_of

FLOAT = onnx.TensorProto.FLOAT
WIDEST = 64  # bytes
SHORTEST = 16  # elements of a row that is worth looking up whole
SIDE = 128  # of the square that a workgroup transposes


def move(source: Memory, target: Memory, count: int | llvm.Value) -> None:
    """Takes bytes. The last vector overlaps the one before it."""
    code = source.pointer.code

    def by(width: int) -> None:
        with code.each(0, count, width) as i:
            at = i.at_most(count - width)
            (target + at).store((source + at).load(vector(width, "i8")))

    if isinstance(count, int):
        by(min(WIDEST, 1 << count.bit_length() - 1))
        return
    with code.when(count < WIDEST):
        by(1)
    with code.when(count.like(WIDEST - 1) < count):
        by(WIDEST)


def join_channels(rewrite: Rewrite, site: Site) -> bool:
    parts, rank = [x for x in site.inputs if x], len(site.result.shape)
    if not any(x.name in rewrite.twins for x in parts) or not all(x.is_ranked and x.shape[1] for x in parts):
        return False
    if site.get("axis") % rank != 1 or site.result.dtype.kind not in "fiu":
        return False
    stated = [site.result.shape[axis] for axis in channels_last(rank)]
    if result := joined(rewrite, site, [rewrite.last(x, rank) for x in parts], rank - 1, stated):
        rewrite.give(site, site.result.name, result, twin=True)
    return bool(result)


def join(rewrite: Rewrite, site: Site) -> bool:
    """A Concat of open sizes for which IREE would transpose there and back."""
    parts, stated = [x for x in site.inputs if x], site.result.shape
    axis = site.get("axis") % len(stated)
    if site.result.element != FLOAT or None not in stated or all(size == 1 for size in stated[:axis]):
        return False
    if not all(x.is_ranked and 0 not in x.shape for x in parts):
        return False
    if result := joined(rewrite, site, parts, axis, stated):
        rewrite.give(site, site.result.name, result, twin=False)
    return bool(result)


def joined(rewrite: Rewrite, site: Site, parts: list[Value], axis: int, stated: Shape) -> Value | None:
    """The node's check has compared the other axes, so any part that knows one speaks for all."""
    shapes = [sizes(x, i) for i, x in enumerate(parts)]
    shape = [next((n for n in column if isinstance(n, int)), column[0]) for column in zip(*shapes, strict=True)]
    shape[axis] = functools.reduce(plus, (own[axis] for own in shapes))
    if len(parts) > MOST_OPERANDS or not follows(stated, shape):
        return None
    kernel, inner = Kernel("concat", shape), times(*shape[axis + 1 :], site.result.dtype.itemsize)
    code, lengths = kernel.code, [times(own[axis], inner) for own in shapes]
    counts = [length if isinstance(length, int) else kernel.size(length) for length in lengths]
    whole = kernel.size(times(shape[axis], inner))
    with each_row(kernel, times(*shape[:axis]), times(*shape[axis:])) as row:
        target = code.binding(len(parts), "i8") + row * whole
        for i, count in enumerate(counts):
            move(code.binding(i, "i8") + row * count, target, count)
            target += count
    return rewrite.call(site, kernel, parts, site.result.element, stated)


def cut(rewrite: Rewrite, site: Site) -> bool:
    """A Slice of one open axis but the first. IREE cannot compile it if it fuses two of those with their reader."""
    x, given = site[0], [site.optional(i) for i in range(1, 5)]
    numbers = [rewrite.constant(y) if y else np.array([usual]) for y, usual in zip(given, (0, 0, 0, 1), strict=True)]
    if x.element != FLOAT or not x.is_ranked or 0 in x.shape or any(n is None or n.size != 1 for n in numbers):
        return False
    start, end, axis, step = (int(n.item()) for n in numbers if n is not None)
    shape, axis = sizes(x), axis % len(x.shape)
    if step != 1 or x.shape[axis] is not None or all(size == 1 for size in shape[:axis]):
        return False
    whole, inner = shape[axis], times(*shape[axis + 1 :], x.dtype.itemsize)

    def place(bound: int) -> Size:
        return ("minsi", whole, min(bound, ENDLESS)) if bound >= 0 else ("maxsi", plus(whole, max(bound, -ENDLESS)), 0)

    shape[axis] = ("maxsi", ("subi", place(end), place(start)), 0)
    if not follows(site.result.shape, (kernel := Kernel("slice", shape)).shape):
        return False
    first, length, apart = (kernel.size(times(size, inner)) for size in (place(start), shape[axis], whole))
    with each_row(kernel, times(*shape[:axis]), times(*shape[axis:])) as row:
        move(kernel.code.binding(0, "i8") + (row * apart + first), kernel.code.binding(1, "i8") + row * length, length)
    rewrite.give(site, site.result.name, rewrite.call(site, kernel, [x], FLOAT, site.result.shape), twin=False)
    return True


def look_up(rewrite: Rewrite, site: Site) -> bool:
    """A Gather of a constant's rows, such as an embedding, or one for which IREE would transpose there and back."""
    table, indices = site[0], site[1]
    if not table.is_ranked or not indices.is_ranked or indices.element != onnx.TensorProto.INT64:
        return False
    axis = site.get("axis", 0) % len(table.shape)
    row = math.prod(size or 0 for size in table.shape[axis + 1 :])
    if axis:
        suits = None in table.shape and table.element == FLOAT and row
    else:
        suits = table.name in rewrite.scope.constants and indices.shape and row >= SHORTEST
    if not suits or 0 in table.shape or not (table.dtype.kind in "iu" or table.dtype == "float32"):
        return False
    shape = sizes(table)
    kernel = Kernel("gather", [*shape[:axis], *sizes(indices, 1), *shape[axis + 1 :]])
    if not follows(site.result.shape, kernel.shape):
        return False
    code, length = kernel.code, row * table.dtype.itemsize
    count, each = kernel.size(shape[axis]), kernel.size(times(*sizes(indices, 1)))
    with each_row(kernel, times(*shape[:axis], *sizes(indices, 1)), row) as i:
        index = (code.binding(1, llvm.INDEX) + i % each).load()
        index = (index < count).choose(index, index + count)  # a negative one counts from the end
        with code.when(index < count):  # or the node's check fails the call
            source = code.binding(0, "i8") + (i // each * count + index) * length
            move(source, code.binding(2, "i8") + i * length, length)
    result = rewrite.call(site, kernel, [table, indices], table.element, site.result.shape)
    rewrite.give(site, site.result.name, result, twin=False)
    return True


def transpose(rewrite: Rewrite, site: Site) -> bool:
    """Takes one of open sizes that moves the last axis.

    IREE loads a whole square under masks, even of a single row. What it masks off may lie in a page that nothing has
    touched, and the processor then takes a hundred times as long.
    """
    x, perm = site[0], site.get("perm")
    if not perm or not x.is_ranked or x.element != FLOAT or None not in x.shape or 0 in x.shape:
        return False
    stored = sizes(x)
    kernel, moved = Kernel("transpose", [stored[axis] for axis in perm]), [axis for axis in perm if stored[axis] != 1]
    ranks = [sorted(moved).index(axis) for axis in moved]
    firsts = [
        axis for i, axis in enumerate(moved) if not i or ranks[i] != ranks[i - 1] + 1
    ]  # of axes that stay together
    starts = sorted(firsts)
    runs = [times(*stored[first:end]) for first, end in zip(starts, [*starts[1:], len(stored)], strict=True)]
    order, last = [starts.index(axis) for axis in firsts], len(starts) - 1
    if order[-1] == last or len(order) > MOST_AXES or not follows(site.result.shape, kernel.shape):
        return False
    seen = [*(axis for axis in order[:-1] if axis != last), order[-1], last]
    *stack, height, length = shape = [runs[axis] for axis in seen]
    *places, down, across = split_workgroup(kernel, [*stack, pieces(height, SIDE), pieces(length, SIDE)])
    steps = strides_of(runs, seen), strides_of([runs[axis] for axis in order], [*map(order.index, seen)])
    source, target = (Matrix.of(kernel, kernel.code.binding(i), shape, steps[i], places) for i in range(2))
    top, left = down * SIDE, across * SIDE
    square = top, left, (source.rows - top).at_most(SIDE), (source.columns - left).at_most(SIDE)
    copy(source.part(*square), target.part(*square), rewrite.vectors.lanes, turns=True)
    rewrite.give(site, site.result.name, rewrite.call(site, kernel, [x], x.element, site.result.shape), twin=False)
    return True
