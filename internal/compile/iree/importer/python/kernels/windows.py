"""How a window moves over an image whose channels come last."""

from dataclasses import dataclass, field

import numpy as np
from mend.builder import Site

from .dispatch import Kernel, Size, times
from .llvm import POINTER, Memory, Value

MOST_TAPS = 256  # their places are on the stack


@dataclass
class Axis:
    """Tap t of output place p reads place (p * stride + t * dilation - before) / repeat."""

    size: Size = 1
    taps: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    repeat: int = 1

    @property
    def is_plain(self) -> bool:
        return self == Axis(self.size)

    @property
    def is_padded(self) -> bool:
        return bool(self.before or self.after)

    @property
    def places(self) -> Size:
        if self.taps == self.stride == 1 and not self.is_padded:
            return times(self.size, self.repeat)
        slack = self.before + self.after - (self.taps - 1) * self.dilation - 1 + self.stride
        if isinstance(self.size, int):
            return max(self.size + slack, 0) // self.stride
        return ("divui", ("maxsi", ("addi", self.size, slack), 0), self.stride)

    def source(self, place: Value, tap: Value) -> Value:
        return (place * self.stride + tap * self.dilation - self.before) // self.repeat


def axes_of(site: Site, taps: list[int]) -> list[Axis] | None:
    """They measure the input's twin."""
    ones, mode = [1] * len(taps), site.get("auto_pad", "NOTSET")
    pads = site.get("pads", [0] * 2 * len(taps)) if mode == "NOTSET" else [0] * 2 * len(taps)
    axes = []
    for i, size in enumerate(site[0].shape[2:]):
        stride, dilation = site.get("strides", ones)[i], site.get("dilations", ones)[i]
        before, after = pads[i], pads[len(taps) + i]
        if mode.startswith("SAME"):
            if size is None and stride > 1:
                return None
            both = max(0, (taps[i] - 1) * dilation - ((size or 1) - 1) % stride)
            before = (both + (mode == "SAME_LOWER")) // 2
            after = both - before
        if min(before, after) < 0:
            return None
        axes.append(Axis(("size", 0, 1 + i) if size is None else size, taps[i], stride, dilation, before, after))
    return axes


@dataclass
class Layer:
    weights: np.ndarray  # groups x taps x depth x channels of a group; float32 or int8
    stride: int  # between the input's pixels
    batch: Size
    y: Axis = field(default_factory=Axis)
    x: Axis = field(default_factory=Axis)
    apart: int = 0  # between the inputs of two groups
    stacked: bool = False  # each group writes a row of pixels of its own

    @property
    def pixels(self) -> Size:
        return times(self.batch, self.y.places, self.x.places)

    def find_taps(
        self, kernel: Kernel, places: Memory, image: Memory, padding: Memory, start: Value, length: Value
    ) -> None:
        """Stores pointers for some pixels, by pixel and then by tap."""
        code, y, x, taps = kernel.code, self.y, self.x, self.weights.shape[1]
        height, width, rows, columns = map(kernel.size, (y.size, x.size, y.places, x.places))

        def note(i: Value, position: list[Value]) -> list[Value]:
            n, row, column = position
            with code.each(0, y.taps) as down, code.each(0, taps // y.taps) as across:
                top, left = y.source(row, down), x.source(column, across)
                pointer = (image + ((n * height + top) * width + left) * self.stride).pointer
                for axis, place, size in ((y, top, height), (x, left, width)):
                    if axis.is_padded:
                        pointer = (place < size).choose(pointer, padding.pointer)
                (places.of(POINTER) + (i * taps + down * (taps // y.taps) + across)).store(pointer)
            in_row = column + 1 < columns
            row = in_row.choose(row, row + 1)
            return [(row < rows).choose(n, n + 1), (row < rows).choose(row, 0), in_row.choose(column + 1, 0)]

        line = start // columns
        code.fold(length, [line // rows, line % rows, start % columns], note)
