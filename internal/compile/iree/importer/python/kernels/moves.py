"""The kernels that only move rows, where IREE's code would move each element alone."""

import math

import onnx
from mend.builder import Site

from . import llvm
from .dispatch import MOST_OPERANDS, Kernel, times
from .llvm import Memory, vector
from .rewrite import Rewrite, channels_last, follows, sizes
from .rows import each_row

SHORTEST = 16  # elements of a row that is worth looking up whole


def move(source: Memory, target: Memory, count: int) -> None:
    """Takes bytes. The last vector overlaps the one before it."""
    code, width = source.pointer.code, min(64, 1 << count.bit_length() - 1)
    with code.each(0, count, width) as i:
        at = i.at_most(count - width)
        (target + at).store((source + at).load(vector(width, "i8")))


def join_channels(rewrite: Rewrite, site: Site) -> bool:
    parts = [x for x in site.inputs if x]
    if not any(x.name in rewrite.twins for x in parts) or not all(x.is_ranked and x.shape[1] for x in parts):
        return False
    rank, element = len(site.result.shape), site.result.dtype
    stated, channels = [site.result.shape[axis] for axis in channels_last(rank)], [x.shape[1] or 0 for x in parts]
    if site.get("axis") % rank != 1 or len(parts) > MOST_OPERANDS or element.kind not in "fiu":
        return False
    twins = [rewrite.last(x, rank) for x in parts]
    if not follows(stated, (kernel := Kernel("concat", [*sizes(twins[0])[:-1], sum(channels)])).shape):
        return False
    code, lengths = kernel.code, [count * element.itemsize for count in channels]
    with each_row(kernel, times(*kernel.shape[:-1]), sum(channels)) as row:
        for i, length in enumerate(lengths):
            target = code.binding(len(parts), "i8") + (row * sum(lengths) + sum(lengths[:i]))
            move(code.binding(i, "i8") + row * length, target, length)
    rewrite.give(site, site.result.name, rewrite.call(site, kernel, twins, site.result.element, stated), twin=True)
    return True


def look_up(rewrite: Rewrite, site: Site) -> bool:
    """A Gather of a constant's rows, such as an embedding."""
    table, indices = site[0], site[1]
    if table.name not in rewrite.scope.constants or site.get("axis", 0) or indices.element != onnx.TensorProto.INT64:
        return False
    count, *row = (size or 0 for size in table.shape)
    if not indices.is_ranked or not indices.shape or not count or math.prod(row) < SHORTEST:
        return False
    kernel = Kernel("gather", [*sizes(indices, 1), *row])
    if not follows(site.result.shape, kernel.shape) or not (table.dtype.kind in "iu" or table.dtype == "float32"):
        return False
    code, length = kernel.code, math.prod(row) * table.dtype.itemsize
    with each_row(kernel, times(*sizes(indices, 1)), math.prod(row)) as i:
        index = (code.binding(1, llvm.INDEX) + i).load()
        index = (index < count).choose(index, index + count).at_most(count - 1)  # a negative one counts from the end
        move(code.binding(0, "i8") + index * length, code.binding(2, "i8") + i * length, length)
    result = rewrite.call(site, kernel, [table, indices], table.element, site.result.shape)
    rewrite.give(site, site.result.name, result, twin=False)
    return True
