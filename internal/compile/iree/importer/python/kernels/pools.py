"""Takes the layers that have a window and no weights. They are worth a kernel only where that saves two transposes."""

import math

import numpy as np
from mend.builder import Site

from .dispatch import Kernel, Size, Vectors, times
from .layers import FLOAT, is_image, slide
from .llvm import Value, vector
from .products import Depthwise, Greatest
from .rewrite import Rewrite, channels_last, follows, sizes
from .windows import Axis, Layer, axes_of

RUN = 256  # pixels that are summed apart, so that a large image's last ones still count


def twin_channels(rewrite: Rewrite, site: Site) -> int | None:
    return site[0].shape[1] if site[0].name in rewrite.twins and is_image(site[0]) else None


def pool(rewrite: Rewrite, site: Site) -> bool:
    channels, taps, greatest = twin_channels(rewrite, site), site.get("kernel_shape"), site.operator == "MaxPool"
    if not channels or any(site.node.output[1:]) or site.get("ceil_mode") or not (axes := axes_of(site, taps)):
        return False
    if not greatest and not site.get("count_include_pad") and any(axis.before or axis.after for axis in axes):
        return False
    weights = np.full((1, math.prod(taps), 1, channels), 1 / math.prod(taps), np.float32)
    product = (Greatest if greatest else Depthwise)(rewrite.vectors.lanes)
    return slide(rewrite, site, axes, Layer(weights, channels, sizes(site[0])[0]), product)


def enlarge(rewrite: Rewrite, site: Site) -> bool:
    """A Resize that repeats each pixel a whole number of times."""
    channels, given = twin_channels(rewrite, site), site.optional(2)
    rounding = site.get("coordinate_transformation_mode", "half_pixel"), site.get("nearest_mode", "round_prefer_floor")
    repeats = rounding in (("asymmetric", "floor"), ("half_pixel", "round_prefer_floor"))
    if not channels or not given or not repeats or site.get("mode", "nearest") != "nearest" or site.get("axes"):
        return False
    scales = given.constant
    if scales is None or scales.size != len(site[0].shape) or (scales[:2] != 1).any() or (scales % 1).any():
        return False
    batch, *image, _ = sizes(rewrite.twins[site[0].name])
    axes = [Axis(size, repeat=int(scale)) for size, scale in zip(image, scales[2:], strict=True)]
    layer = Layer(np.ones((1, 1, 1, channels), np.float32), channels, batch)
    return slide(rewrite, site, axes, layer, Depthwise(rewrite.vectors.lanes))


def global_pool(rewrite: Rewrite, site: Site) -> bool:
    if not (channels := twin_channels(rewrite, site)):
        return False
    x = rewrite.twins[site[0].name]
    (batch, *image, _), stated = sizes(x), [site.result.shape[axis] for axis in channels_last(len(x.shape))]
    kernel = Kernel(site.operator.lower(), [batch, *[1] * len(image), channels])
    if not follows(stated, kernel.shape):
        return False
    write_pool(kernel, rewrite.vectors, times(*image), channels, greatest=site.operator == "GlobalMaxPool")
    rewrite.give(site, site.result.name, rewrite.call(site, kernel, [x], FLOAT, stated), twin=True)
    return True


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
