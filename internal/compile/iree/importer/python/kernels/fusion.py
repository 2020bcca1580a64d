"""Finds the element-wise nodes after a layer that its kernel can compute: a bias, an activation, a residual sum."""

from dataclasses import dataclass, field

import numpy as np
import onnx
from mend.builder import Site, Value
from program import CHECK

from .dispatch import MOST_OPERANDS
from .elements import FUNCTIONS
from .quantised import BYTES, parameters
from .rewrite import Rewrite

FLOAT, BOOL, INT32 = onnx.TensorProto.FLOAT, onnx.TensorProto.BOOL, onnx.TensorProto.INT32
LONGEST = 48  # nodes


def normalisation(site: Site) -> tuple[np.ndarray, np.ndarray] | None:
    """A BatchNormalization as a factor and a term for each channel."""
    scale, bias, mean, variance = (site[i].constant for i in range(1, 5))
    if scale is None or bias is None or mean is None or variance is None or site.get("training_mode"):
        return None
    factor = scale / np.sqrt(variance.astype(np.float64) + site.get("epsilon", 1e-5))
    return factor, bias - mean * factor


@dataclass
class Fusion:
    rewrite: Rewrite
    layer: Site
    twin: bool  # the layer's channels are on axis 1, and not on the last
    reads_others: bool = True  # it may take operands that are not constants
    sites: list[Site] = field(default_factory=list)

    @property
    def values(self) -> list[Value]:
        return [site.result for site in (self.layer, *self.sites)]

    def find(self) -> None:
        """Takes as many nodes as leaves one value whose elements are needed elsewhere.

        It stops at bytes whose floats go to a layer, which may well multiply the bytes themselves.
        """
        rewrite, ends = self.rewrite, [0]
        positions: list[int] = []
        waiting = set(rewrite.readers[self.layer.result.name])
        while waiting and len(positions) < LONGEST:
            waiting.remove(position := min(waiting))
            if not self.can_take(site := Site(rewrite.scope, rewrite.original[position])):
                continue
            positions.append(position)
            self.sites.append(site)
            waiting.update(rewrite.readers[site.result.name])
            if site.result.element != BOOL and not any(self.is_needed(x, positions) for x in self.values[:-1]):
                ends.append(len(positions))
        best = ends[-1]
        if self.feeds_layer(self.values[best]):
            best = max((end for end in ends if self.values[end].element in BYTES), default=best)
        del self.sites[best:]
        rewrite.fused.update(positions[:best])

    def readers(self, x: Value, but: list[int]) -> list[Site]:
        rewrite = self.rewrite
        return [Site(rewrite.scope, rewrite.original[i]) for i in rewrite.readers[x.name] if i not in but]

    def feeds_layer(self, x: Value) -> bool:
        return any(
            site.operator in ("MatMul", "Gemm") or (site.operator == "Conv" and site.get("group", 1) == 1)
            for site in self.readers(x, [])
        )

    def is_needed(self, x: Value, taken: list[int]) -> bool:
        measured = all(
            site.operator == "Shape" or (site.operator == CHECK and site[0].name != x.name)
            for site in self.readers(x, taken)
        )
        return not measured or any(output.name == x.name for output in self.rewrite.scope.graph.output)

    def can_take(self, site: Site) -> bool:
        inside, result = {x.name for x in self.values}, site.result
        if site.node.domain or not result.is_ranked or result.shape != self.layer.result.shape:
            return False
        if site.operator in ("Cast", "Identity"):
            return result.element in (FLOAT, INT32, *BYTES)
        if site.operator in ("QuantizeLinear", "DequantizeLinear"):
            types = site[0].element, result.element
            found = parameters(self.rewrite, site) if FLOAT in types and set(types) & set(BYTES) else None
            return bool(found and found[1].size == 1 and site[0].name in inside)
        if result.element not in (FLOAT, BOOL) or site[0].element not in (FLOAT, BOOL):
            return False
        if site.operator == "BatchNormalization":
            return (self.twin or len(result.shape) == 2) and site[0].name in inside and normalisation(site) is not None
        return site.operator in FUNCTIONS and all(not x or x.name in inside or self.can_read(x) for x in site.inputs)

    def can_read(self, x: Value) -> bool:
        rewrite = self.rewrite
        if x.element != FLOAT or not x.is_ranked or len(x.shape) > len(self.layer.result.shape):
            return False
        if self.is_by_channel(x) and rewrite.constant(x) is not None:
            return True
        operands = {y.name for site in self.sites for y in site.inputs if y and y.name not in rewrite.scope.constants}
        if len(operands - {y.name for y in self.values}) >= MOST_OPERANDS:
            return False
        if not self.reads_others or rewrite.writer.get(x.name, -1) >= rewrite.writer[self.layer.result.name]:
            return False
        return self.is_by_channel(x) or self.is_whole(x)

    def is_by_channel(self, x: Value) -> bool:
        shape = self.layer.result.shape
        channels, first = 1 if self.twin else len(shape) - 1, len(shape) - len(x.shape)
        return all(n == 1 or (n and axis == channels and n == shape[axis]) for axis, n in enumerate(x.shape, first))

    def is_whole(self, x: Value) -> bool:
        """Whether it has the layer's shape. An open size might hide a 1 that IREE would find out, and stretch."""
        result, tried = self.layer.result, self.rewrite.job.tried
        if x.shape != result.shape:
            return False
        dims = zip(x.type.tensor_type.shape.dim, result.type.tensor_type.shape.dim, strict=True)
        named = all(a == b and (a.dim_value or a.dim_param) for a, b in dims)
        return named or (x.name in tried and tried[x.name] == tried.get(result.name))
