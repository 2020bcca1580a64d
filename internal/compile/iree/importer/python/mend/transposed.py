"""ConvTranspose."""

import numpy as np

from .builder import Site, Value, rule


@rule("ConvTranspose")
def grouped_transpose(site: Site) -> Value | None:
    """IREE cannot compile one with groups and open sizes. It is a convolution, with zeros between the pixels."""
    x, w, groups, stated = site[0], site[1], site.get("group", 1), site.result.shape
    if groups == 1 or None not in x.shape or None in w.shape:
        return None
    if site.get("output_shape") or site.get("auto_pad", "NOTSET") != "NOTSET":
        return None
    depth, filters, *taps = (size or 0 for size in w.shape)
    rank, shape = len(taps), [x.shape[0], depth, *x.shape[2:]]
    strides, dilations = (site.get(name, [1] * rank) for name in ("strides", "dilations"))
    for axis, stride in enumerate(strides, 2):
        spaces = np.zeros((2, rank + 3), np.int64)
        spaces[1, axis + 1] = stride - 1
        sizes = [x.size(i) * stride if i == axis else x.size(i) for i in range(rank + 2)]
        shape[axis] = (size := shape[axis]) and size * stride
        spaced = site.op("Pad", site.op("Unsqueeze", x, [axis + 1]), spaces.ravel())
        x = site.op("Reshape", spaced, site.join(*sizes), allowzero=1).declare(shape)
    pads = (np.array(taps) - 1) * dilations - np.reshape(site.get("pads", [0] * 2 * rank), (2, rank))
    pads[1] += np.subtract(site.get("output_padding", [0] * rank), strides) + 1
    if pads.min() < 0:
        x = site.op("Pad", x, np.pad(np.minimum(pads, 0), ((0, 0), (2, 0))).ravel())
    w = site.op("Transpose", site.op("Reshape", w, [groups, depth // groups, filters, -1]), perm=[0, 2, 1, 3])
    w = site.op("Gather", w, np.arange(np.prod(taps))[::-1], axis=3)
    w = site.op("Reshape", w, [groups * filters, depth // groups, *taps])
    settings = {"group": groups, "dilations": dilations, "pads": np.maximum(pads, 0).ravel().tolist()}
    return site.op("Conv", x, w, site.optional(2), **settings).declare(stated)
