"""Resize and GridSample."""

import numpy as np
import onnx

from .builder import Site, Value, rule

ROUNDING = ("nearest_mode", "coordinate_transformation_mode")


@rule("Resize")
def resize_for_tensorflow(site: Site) -> list[Value] | None:
    """IREE crashes on tf_half_pixel_for_nn. It is half_pixel plus a half, so its floor is half_pixel rounded."""
    if site.get("coordinate_transformation_mode") != "tf_half_pixel_for_nn":
        return None
    if site.get("mode", "nearest") != "nearest" or site.get("nearest_mode") != "floor":
        site.refuse("coordinate_transformation_mode=tf_half_pixel_for_nn, unless with nearest and floor")
    return site.again(*site.inputs, nearest_mode="round_prefer_ceil", **site.without(*ROUNDING))


@rule("Resize")
def old_resize(site: Site) -> list[Value] | None:
    """In opset 10, ONNX Runtime rounds up along an axis that shrinks. The upgrade has every axis round down."""
    if site.scope.written_for != 10 or site.get("mode", "nearest") != "nearest":
        return None
    x, scales = site[0], site[2].constant
    if scales is None or scales.min() >= 1:
        return None
    x = site.op("Resize", x, None, np.minimum(scales, 1), nearest_mode="ceil", **site.without("nearest_mode"))
    return site.again(x, None, np.maximum(scales, 1), **site.given)


@rule("Resize")
def resize_line(site: Site) -> Value | None:
    """IREE interpolates only images. So a line becomes one that is a pixel high."""
    x, scales, sizes = site[0], site.optional(2), site.optional(3)
    if site.get("mode", "nearest") != "linear" or not x.is_ranked or len(x.shape) != 3 or site.get("axes"):
        return None
    if not (given := sizes or scales):
        return None
    if given.constant is None:
        taller = site.join(site.op("Slice", given, [0], [2]), given.like([1]), site.op("Slice", given, [2], [3]))
    else:
        taller = site.constant(np.insert(given.constant, 2, 1))
    (image,) = site.again(site.op("Unsqueeze", x, [2]), None, *[None] * bool(sizes), taller, **site.given)
    stated = site.result.shape
    return site.op("Squeeze", image.declare([*stated[:2], 1, stated[2]]), [2])


@rule("GridSample")
def grid_sample(site: Site) -> Value:
    """IREE's own reads outside the image for a point beyond it."""
    mode, padding = site.get("mode", "linear").removeprefix("bi"), site.get("padding_mode", "zeros")
    if mode not in ("linear", "nearest"):
        site.refuse(f"mode={site.get('mode')}")
    if padding not in ("zeros", "border", "reflection"):
        site.refuse(f"padding_mode={padding}")
    if len(site[0].shape) != 4:
        site.refuse("other than two dimensions")
    # The image is made N x W x H x C, so that a point of the grid is an index into it.
    image, grid = site.op("Transpose", site[0], perm=[0, 3, 2, 1]), site[1].cast(onnx.TensorProto.FLOAT)
    last, zero = site.join(image.size(1), image.size(2)).cast(grid.element) - 1, grid.like(0)

    # -1 and 1 stand for the first and last pixels' centres, or for their outer edges.
    margin = 0 if site.get("align_corners") else 0.5
    span = last + 2 * margin
    from_edge = (grid + 1) * span * 0.5
    if padding == "reflection":
        period = site.op("Max", span, span.like(1)) * 2
        from_edge = site.op("Abs", from_edge - site.op("Round", from_edge / period) * period)
    point = from_edge - margin
    if padding != "zeros":
        point = site.op("Min", site.op("Max", point, zero), last)

    def share(pixel: Value, point: Value) -> Value:
        """A pixel's, in a point near it. One outside the image has none."""
        inside = site.op("And", site.op("GreaterOrEqual", pixel, zero), site.op("LessOrEqual", pixel, last))
        index = site.op("Where", inside, pixel, zero).cast(onnx.TensorProto.INT64)
        nearness = site.op("Where", inside, zero.like(1) - site.op("Abs", point - pixel), zero)
        area = site.op("Gather", nearness, [0], axis=3) * site.op("Gather", nearness, [1], axis=3)
        return site.op("GatherND", image, index, batch_dims=1) * area.cast(image.element)

    if mode == "nearest":
        sampled = share(site.op("Round", point), site.op("Round", point))
    else:
        corner = site.op("Floor", point)
        sampled = site.op("Sum", *(share(corner + step, point) for step in np.ndindex(2, 2)))
    return site.op("Transpose", sampled, perm=[0, 3, 1, 2])
