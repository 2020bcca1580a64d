"""Operators that move values about."""

import numpy as np
import onnx

from .builder import Site, Value, rule


@rule("DepthToSpace")
def pixel_shuffle(site: Site) -> Value | None:
    """For CRD, IREE cuts the channels up as for DCR. So they are put in that order first."""
    x, block = site[0], site.get("blocksize")
    if site.get("mode") != "CRD":
        return None
    channels = x.shape[1] or site.refuse("mode=CRD with an open number of channels", sizes=True)
    order = [channel for offset in range(block**2) for channel in range(offset, channels, block**2)]
    return site.op("DepthToSpace", site.op("Gather", x, order, axis=1), blocksize=block)


@rule("ReverseSequence")
def reverse_sequence(site: Site) -> Value:
    """IREE unrolls a loop over the batch, and so does nothing if that is open."""
    x, time, batch = site[0], site.get("time_axis", 0), site.get("batch_axis", 1)
    steps, lengths = x.places(time).along(time, len(x.shape)), site[1].along(batch, len(x.shape))
    sources = site.op("Where", steps < lengths, lengths - 1 - steps, steps)
    return site.op("GatherElements", x, site.op("Expand", sources, site.op("Shape", x)).declare(x.shape), axis=time)


@rule("EyeLike")
def eye(site: Site) -> Value:
    """IREE's is float32 unless told, and goes out of bounds for a diagonal that misses the matrix."""
    rows, columns = (site[0].places(axis) for axis in range(2))
    diagonal = site.op("Equal", site.op("Unsqueeze", rows + site.get("k", 0), [1]), columns)
    return diagonal.cast(site.get("dtype", site[0].element))


@rule("CenterCropPad")
def center(site: Site) -> None:
    """IREE chooses between cropping and padding by the sizes that it sees."""
    x, result = site[0].shape, site.result.shape
    if any(None in (x[axis], result[axis]) for axis in site.get("axes", range(len(x)))):
        site.refuse("an open size along one of its axes", sizes=True)


@rule("Dropout")
def dropout(site: Site) -> list[Value] | None:
    training = site.optional(2)
    if not training or (training.constant is not None and not training.constant.any()):
        return site.again(site[0]) if site.given else None
    site.refuse("a training_mode that may be true")


@rule("SplitToSequence")
def split_to_sequence(site: Site) -> None:
    """IREE takes the length of a list of sizes for the size of each part."""
    if (sizes := site.optional(1)) and sizes.shape:
        site.refuse("a list of sizes in split")


@rule("Slice")
def slice_backwards(site: Site) -> Value | None:
    """IREE clamps the ends of a negative step wrongly. Each axis that may have one is gathered."""
    x, axes, steps = site[0], site.optional(3), site.optional(4)
    if not steps or (steps.constant is not None and (steps.constant > 0).all()):
        return None
    if axes and axes.constant is None:
        site.refuse("axes that are not constant, and steps that may be negative")
    count = steps.shape[0] or site.refuse("an open number of steps", sizes=True)
    for i, axis in enumerate(axes.constant.tolist() if axes and axes.constant is not None else range(count)):
        start, end, step = (site.op("Gather", site[j].cast(onnx.TensorProto.INT64), [i]) for j in (1, 2, 4))
        if steps.constant is not None and steps.constant[i] > 0:
            x = site.op("Slice", x, start, end, [axis], [int(steps.constant[i])])
            continue
        size, backwards = site[0].size(axis), (step < 0).cast(step.element)
        start, end = (
            site.op("Min", site.op("Max", site.op("Where", bound < 0, bound + size, bound), least), size - backwards)
            for bound, least in ((start, [0]), (end, backwards * -1))
        )
        x = site.op("Gather", x, site.op("Range", *(site.op("Squeeze", n) for n in (start, end, step))), axis=axis)
    return x


@rule("Pad")
def crop(site: Site) -> list[Value] | None:
    """IREE passes over a negative pad, or goes out of bounds."""
    x, pads, axes = site[0], site.optional(1), site.optional(3)
    if not pads or pads.constant is None or pads.constant.min(initial=0) >= 0:
        return None
    begins, ends = np.minimum(pads.constant, 0).reshape(2, -1)
    cropped = site.op(
        "Slice", x, -begins, np.where(ends < 0, ends, np.iinfo(np.int64).max), axes and axes.cast(pads.element)
    )
    return site.again(cropped, np.maximum(pads.constant, 0), *site.inputs[2:], **site.given)


def constant_pads(site: Site) -> list[tuple[int, list[int]]] | None:
    """Each axis of a Pad with the amounts before and after it, unless a call computes them."""
    pads, axes = site.optional(1), site.optional(3)
    if not pads or pads.constant is None or (axes and axes.constant is None):
        return None
    padded = axes.constant.tolist() if axes and axes.constant is not None else range(len(site[0].shape))
    return list(zip(padded, pads.constant.reshape(2, -1).T.tolist(), strict=True))


@rule("Pad")
def mirror(site: Site) -> Value | None:
    """IREE reflects only a tensor whose sizes are all fixed. Each padded axis is gathered: 2 1 | 0 1 2 3 | 2 1."""
    x = site[0]
    if site.get("mode") != "reflect" or not x.is_ranked or None not in x.shape:
        return None
    if (pads := constant_pads(site)) is None:
        return None
    for axis, (before, after) in pads:
        ends = []
        if before:
            ends.append(site.op("Gather", x, np.arange(before, 0, -1), axis=axis))
        ends.append(x)
        if after:
            tail = site.op("Slice", x, [-after - 1], [-1], [axis])
            tail.declare([after if i == axis % len(x.shape) else n for i, n in enumerate(x.shape)])
            ends.append(site.op("Gather", tail, np.arange(after - 1, -1, -1), axis=axis))
        x = site.join(*ends, axis=axis) if before or after else x
    return x


@rule("Pad")
def wrap(site: Site) -> Value | None:
    """With an open size, IREE compiles it for ever. Each padded axis is gathered: 2 3 | 0 1 2 3 | 0 1."""
    x = site[0]
    if site.get("mode") != "wrap" or not x.is_ranked or None not in x.shape:
        return None
    if (pads := constant_pads(site)) is None:
        site.refuse("mode=wrap with open sizes, and pads that are not constant", sizes=True)
    for axis, (before, after) in pads:
        if before or after:
            size, known = x.size(axis), x.shape[axis]
            places = site.op("Range", -before, site.op("Squeeze", size + after), 1)
            places = site.op("Mod", places.declare([known and before + known + after]), site.op("Max", size, [1]))
            x = site.op("Gather", x, places, axis=axis)
    return x


@rule("Reshape")
def reshape(site: Site) -> list[Value] | None:
    """From several open sizes to one or none, IREE guesses which axes match, and drops what does not fit its guess."""
    x, result = site[0], site.result
    if not x.is_ranked or not result.is_ranked or x.shape.count(None) < 2 or result.shape.count(None) > 1:
        return None
    return site.again(
        site.op("Flatten", x, axis=0), np.array([-1 if n is None else n for n in result.shape], np.int64), allowzero=1
    )


@rule("Squeeze")
def squeeze_open(site: Site) -> list[Value] | None:
    """IREE fails to join an open axis with a fixed one beside it. A check has found that it is 1."""
    x, given = site[0], site.optional(1)
    if not x.is_ranked or not given or given.constant is None:
        return None
    axes = [axis for axis in (given.constant.ravel() % max(1, len(x.shape))).tolist() if x.shape[axis] is None]
    if not axes:
        return None
    one = site.op("Slice", x, [0] * len(axes), [1] * len(axes), axes)
    return site.again(one.declare([1 if axis in axes else size for axis, size in enumerate(x.shape)]), given)


@rule("TfIdfVectorizer")
def ngrams(site: Site) -> None:
    if None in site[0].shape:  # IREE finds nothing
        site.refuse("an open size", sizes=True)
