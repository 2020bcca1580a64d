"""Scatters into a tensor of open sizes, which IREE updates in place.

If that tensor is made of nothing but sizes and numbers, as zeros are, IREE copies it for a scatter by making it again.
It then takes the two for one computation, and the scatters overwrite each other. So each gets one made differently.
copies.go mends that in any program, but by compiling it twice.
"""

import itertools

import onnx

from .builder import Site, Value, rule

INT64 = onnx.TensorProto.INT64
NO_SIZES = itertools.count(1 << 40)  # too large for any tensor, which IREE does not know


@rule("Scatter ScatterElements ScatterND")
def scatter_apart(site: Site) -> list[Value] | None:
    x = site[0]
    if not x.is_ranked or None not in x.shape:
        return None
    size = x.size(x.shape.index(None))  # a constant in its place might be what x is full of, and be folded away
    own = site.op("Where", site.op("Equal", size, [next(NO_SIZES)]), size.cast(x.element), x)
    return site.again(own.declare(x.shape), site[1], site[2], **site.given)


@rule("NonZero")
def non_zero(site: Site) -> Value | None:
    """IREE's is such a scatter. Ours sends each place to the count of those before it, or else to a spare slot."""
    x = site[0]
    if not x.is_ranked or None not in x.shape:
        return None
    kept = site.op("Reshape", x.cast(onnx.TensorProto.BOOL), [-1]).declare([None])
    ones, spare = kept.cast(INT64), kept.size(0)
    slots = site.op("Where", kept, site.op("CumSum", ones, 0) - 1, spare).declare([None])
    places = site.op("ScatterElements", site.full(ones, 0, spare + 1), slots, kept.places(0))
    places = site.op("Slice", places, [0], site.op("ReduceSum", ones), [0]).declare([None])
    rows: list[Value] = []
    for axis in reversed(range(len(x.shape))):
        outer = (places / x.size(axis)).declare([None])
        rows.insert(0, site.op("Unsqueeze", (places - outer * x.size(axis)).declare([None]), [0]))
        places = outer
    return site.join(*rows).declare([len(rows), None])
