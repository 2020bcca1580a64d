"""Normalisations and losses."""

import onnx

from .builder import Site, Value, rule


@rule("LpNormalization")
def unit_length(site: Site) -> Value:
    """IREE divides zeros by their norm, and ONNX leaves them as they are."""
    x, axes, p = site[0], [site.get("axis", -1)], site.get("p", 2)
    if p not in (1, 2):
        site.refuse(f"p={p}")
    norm = (
        site.op("ReduceSum", site.op("Abs", x), axes) if p == 1 else site.op("Sqrt", site.op("ReduceSum", x * x, axes))
    )
    return x / site.op("Where", site.op("Equal", norm, x.like(0)), x.like(1), norm)


@rule("LRN")
def local_response(site: Site) -> None:
    if site.get("size", 1) % 2 == 0:  # IREE puts the odd channel on the wrong side
        site.refuse(f"an even size={site.get('size')}")


@rule("InstanceNormalization")
def by_instance(site: Site) -> Value | None:
    """For an open size, IREE divides by a count of -1."""
    x, rank = site[0], len(site[0].shape)
    if None not in x.shape[2:]:
        return None

    def mean(x: Value) -> Value:
        axes = list(range(2, rank))
        return site.op("ReduceMean", x, axes) if site.scope.opset >= 18 else site.op("ReduceMean", x, axes=axes)

    wide = x if x.dtype.itemsize >= 4 else x.cast(onnx.TensorProto.FLOAT)
    centred = wide - mean(wide)
    unit = centred / site.op("Sqrt", mean(centred * centred) + site.get("epsilon", 1e-5))
    return unit.cast(x.element) * site[1].along(1, rank) + site[2].along(1, rank)


@rule("SoftmaxCrossEntropyLoss")
def cross_entropy(site: Site) -> list[Value]:
    logarithms = site.op("LogSoftmax", site[0], axis=1)
    return [site.op("NegativeLogLikelihoodLoss", logarithms, *site.inputs[1:], **site.given), logarithms]


@rule("NegativeLogLikelihoodLoss")
def loss(site: Site) -> Value:
    """IREE's mean does not weigh its labels, and it has little else than a list of them."""
    x, labels = site[0], site[1].cast(onnx.TensorProto.INT64)
    ignored = site.op("Equal", labels, site.get("ignore_index", -100))
    classes = site.op("Where", ignored, 0, labels)
    picked = site.op("Squeeze", site.op("GatherElements", x, site.op("Unsqueeze", classes, [1]), axis=1), [1])
    weights = site.op("Gather", site[2], classes) if site.optional(2) else x.like(1)
    losses = site.op("Where", ignored, x.like(0), site.op("Neg", picked) * weights)
    if site.get("reduction") == "none":
        return losses
    total = site.op("ReduceSum", losses, keepdims=0)
    if site.get("reduction") == "sum":
        return total
    return total / site.op("ReduceSum", site.op("Where", ignored, x.like(0), weights), keepdims=0)
