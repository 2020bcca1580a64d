"""The kernels that have no weights."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from .dispatch import Kernel, Size, Vectors, pieces, times
from .elements import exp
from .llvm import Memory, Value, vector

RUN = 256  # pixels that are summed apart, so that a large image's last ones still count
ROWS = 64  # for a workgroup


def write_pool(kernel: Kernel, vectors: Vectors, pixels: Size, channels: int, *, greatest: bool) -> None:
    """A global pool, with channels last. For each image, a workgroup; each block of channels; each pixel."""
    code, lanes = kernel.code, min(vectors.lanes, channels)
    offsets = range(0, min(8, channels // lanes) * lanes, lanes)
    count, width, kernel.work = kernel.size(pixels), len(offsets) * lanes, kernel.shape[0]
    image, out = code.binding(0) + code.workgroup() * count * channels, code.binding(1) + code.workgroup() * channels
    nothing = [code.constant(-np.inf if greatest else 0, vector(lanes))] * len(offsets)
    combine = Value.at_least if greatest else Value.__add__
    with code.each(0, channels, width) as block:
        first = block.at_most(channels - width)

        def add_run(run: Value, totals: list[Value]) -> list[Value]:
            def add_pixel(i: Value, sums: list[Value]) -> list[Value]:
                pixel = image + ((run * RUN + i) * channels + first)
                return [combine(x, (pixel + offset).load(x.kind)) for x, offset in zip(sums, offsets, strict=True)]

            return list(map(combine, totals, code.fold((count - run * RUN).at_most(RUN), nothing, add_pixel)))

        for total, offset in zip(code.fold((count + (RUN - 1)) // RUN, nothing, add_run), offsets, strict=True):
            (out + (first + offset)).store(total if greatest else total / count.convert("uitofp", "f32").spread(lanes))


def write_softmax(kernel: Kernel, vectors: Vectors, length: int) -> None:
    """For each row: its greatest, then the exponentials and their sum, then the quotients."""
    code, rows, share = kernel.code, times(*kernel.shape[:-1]), max(1, ROWS * 256 // length)
    start, kernel.work = code.workgroup() * share, pieces(rows, share)
    source, out, lanes = code.binding(0), code.binding(1), 2 * vectors.lanes
    spilled = code.stack(lanes, "f32")

    def over_row(first: float, combine: Callable[[Value, Value], Value], term: Callable[[Value, int], Value]) -> Value:
        """Combines a term for each vector of the row, of which the last may be short."""
        nothing = code.constant(first, vector(lanes))
        (total,) = code.fold(length // lanes, [nothing], lambda i, total: [combine(total[0], term(i * lanes, lanes))])
        spilled.store(total)
        if rest := length % lanes:
            spilled.store(combine(spilled.load(vector(rest)), term(code.constant(length - rest), rest)))
        return reduce(combine, ((spilled + lane).load() for lane in range(lanes)))

    def normalise(x: Memory, y: Memory) -> None:
        top = over_row(-np.inf, Value.at_least, lambda i, count: (x + i).load(vector(count)))

        def raised(i: Value, count: int) -> Value:
            (y + i).store(power := exp((x + i).load(vector(count)) - top.spread(count)))
            return power

        factor = top.like(1) / over_row(0, Value.__add__, raised)
        with code.each(0, length // lanes * lanes, lanes) as i:
            (y + i).store((y + i).load(vector(lanes)) * factor.spread(lanes))
        if rest := length % lanes:
            (y + (length - rest)).store((y + (length - rest)).load(vector(rest)) * factor.spread(rest))

    with code.each(start, kernel.size(rows).at_most(start + share)) as row:
        normalise(source + row * length, out + row * length)
