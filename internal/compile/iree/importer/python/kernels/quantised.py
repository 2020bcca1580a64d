"""Sees the bytes behind a float tensor, in a DequantizeLinear or in the nodes that mend has put for one."""

from dataclasses import dataclass, replace

import numpy as np
import onnx
from mend.builder import Site, Value

from .rewrite import Rewrite

FLOAT = onnx.TensorProto.FLOAT
BYTES = (onnx.TensorProto.INT8, onnx.TensorProto.UINT8)


@dataclass
class Quantised:
    """Stands for (stored - zero) * scale, in which the two constants broadcast."""

    stored: Value
    zero: np.ndarray
    scale: np.ndarray

    @property
    def is_uniform(self) -> bool:
        return self.zero.size == self.scale.size == 1


def parameters(rewrite: Rewrite, site: Site) -> tuple[np.ndarray, np.ndarray] | None:
    """The zero point and the scale of a QuantizeLinear or a DequantizeLinear."""
    given, scale = site.optional(2), rewrite.constant(site[1])
    zero = rewrite.constant(given) if given else np.array(0)
    if scale is None or zero is None or scale.dtype != np.float32 or site.get("block_size") or not site[0].is_ranked:
        return None
    rank = len(site[0].shape)
    along = [-1 if axis in (site.get("axis", 1), site.get("axis", 1) + rank) else 1 for axis in range(rank)]
    zero, scale = (array.reshape(along if array.size > 1 else ()) for array in (zero, scale))
    return zero, scale


def quantised(rewrite: Rewrite, x: Value) -> Quantised | None:
    site = rewrite.source(x, "DequantizeLinear", "Mul", "Sub", "Cast")
    if not site or x.element != FLOAT or not x.is_ranked or not site[0].is_ranked or site[0].shape != x.shape:
        return None
    if site.operator == "DequantizeLinear":
        found = parameters(rewrite, site) if site[0].element in BYTES else None
        return found and Quantised(site[0], *found)
    if site.operator == "Cast":
        return Quantised(site[0], np.array(0), np.array(1, np.float32)) if site[0].element in BYTES else None
    if (constant := rewrite.constant(site[1])) is None or not (inner := quantised(rewrite, site[0])):
        return None
    if site.operator == "Mul":
        return replace(inner, scale=inner.scale * constant)
    limits, zero = np.iinfo(inner.stored.dtype), inner.zero + constant
    is_point = (inner.scale == 1).all() and (np.clip(zero.round(), limits.min, limits.max) == zero).all()
    return replace(inner, zero=zero.astype(inner.stored.dtype)) if is_point else None
