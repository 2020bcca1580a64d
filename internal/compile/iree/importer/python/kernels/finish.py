"""What a kernel does with its sums: it applies the nodes of a fusion, and stores them.

Its operands come last among the kernel's: a table with a row for each constant that differs by channel, and then the
tensors that the nodes read.
"""

import numpy as np
from mend.builder import Shape, Site, Value
from rules.arithmetic import DIFFER

from . import llvm
from .dispatch import Kernel, Size
from .elements import FUNCTIONS, quantise, to_float
from .fusion import Fusion, normalisation
from .llvm import Memory, element_for, vector
from .panels import PANEL, padded
from .quantised import Quantised, parameters, quantised
from .rewrite import channels_last, sizes

SCALE, BIAS = " scale", " bias"  # rows that are the layer's own


class Finish:
    def __init__(self, fusion: Fusion, kernel: Kernel, operands: list[Value], channels: int) -> None:
        """Takes the operands that come before its own."""
        self.fusion, self.kernel, self.operands, self.channels = fusion, kernel, list(operands), channels
        self.rows: dict[str, np.ndarray] = {}
        self.zeros = np.zeros(0, np.float32)  # what a tap in the padding reads, which ends the table
        self.others: dict[str, tuple[Memory, Value, Quantised | None]] = {}
        self.table_at, self.table = len(operands), kernel.code.binding(len(operands))
        self.operands.append(operands[0])  # until the table is complete
        fusion.find()
        for site in fusion.sites:
            self.gather(site)
        self.dtype = fusion.values[-1].dtype
        self.out = kernel.code.binding(len(self.operands), element_for(self.dtype))

    def keep(self, name: str, row: np.ndarray | None) -> None:
        """Adds a row. One of int32 keeps its bits."""
        if row is not None:
            bits = row if row.dtype == np.int32 else row.astype(np.float32).view(np.int32)
            self.rows[name] = padded(np.resize(bits, self.channels), 0, PANEL)

    def row(self, name: str, channel: llvm.Value, kind: str) -> llvm.Value:
        return (self.table + (channel + list(self.rows).index(name) * len(self.rows[name]))).load(kind)

    def padding(self, count: int, number: float) -> Memory:
        """Must be called after the last keep."""
        self.zeros = np.full(count, number, np.float32)
        return self.table + sum(map(len, self.rows.values()))

    def gather(self, site: Site) -> None:
        fusion, rewrite = self.fusion, self.fusion.rewrite
        if site.operator == "BatchNormalization" and (parts := normalisation(site)):
            self.keep(site.result.name + SCALE, parts[0])
            self.keep(site.result.name + BIAS, parts[1])
            return
        for x in filter(None, site.inputs):
            if x.name in self.others or any(x.name == inside.name for inside in fusion.values):
                continue
            if (array := x.constant) is not None and fusion.is_by_channel(x):
                self.keep(x.name, array.ravel() if array.size > 1 else None)
                continue
            found, stored = None, x
            if not fusion.is_by_channel(x):
                found = found if (found := quantised(rewrite, x)) and found.is_uniform else None
                stored = found.stored if found else x
                stored = rewrite.last(stored, len(x.shape)) if fusion.twin else stored
                self.require_shape(site, sizes(stored, len(self.operands)))
            self.others[x.name] = self.kernel.code.binding(len(self.operands), element_for(stored.dtype)), x, found
            self.operands.append(stored)

    def require_shape(self, site: Site, shape: list[Size]) -> None:
        """The node's own check leaves some of this to IREE's code for the node."""
        sentence = f'{site.node.doc_string or site.operator} in node "{site.node.name}": {DIFFER}'
        self.kernel.equal += [(a, b, sentence) for a, b in zip(shape, self.kernel.shape, strict=True) if a != b]

    def other(self, name: str, lanes: int, channel: llvm.Value, at: llvm.Value) -> llvm.Value:
        memory, x, found = self.others[name]
        if not self.fusion.is_by_channel(x):
            loaded = (memory + at).load(vector(lanes, memory.element))
            if not found:
                return loaded
            real = loaded.convert("sitofp" if found.stored.dtype.kind == "i" else "uitofp", vector(lanes))
            return (real - float(found.zero.item())) * float(found.scale.item())
        is_single = all(size == 1 for size in x.shape)
        return memory.load().spread(lanes) if is_single else (memory + channel).load(vector(lanes))

    def store(self, total: llvm.Value, channel: llvm.Value, at: llvm.Value) -> None:
        """Takes sums for neighbouring channels, the first of those, and its place in the result."""
        fusion, real = self.fusion, total.of("f32")
        if SCALE in self.rows:
            total = to_float(total) * self.row(SCALE, channel, real)
        if BIAS in self.rows:
            total += self.row(BIAS, channel, real)
        known = {fusion.layer.result.name: total}

        def operand(x: Value | None) -> llvm.Value | None:
            if not x or x.name in known:
                return known[x.name] if x else None
            if x.name in self.others:
                return self.other(x.name, total.lanes, channel, at)
            if (array := x.constant) is not None and array.size == 1:
                return total.code.constant(array.item(), real)
            return self.row(x.name, channel, real)

        for site in fusion.sites:
            name = site.result.name
            if site.operator == "BatchNormalization":
                factor, term = (self.row(name + part, channel, real) for part in (SCALE, BIAS))
                known[name] = known[site[0].name].call("fmuladd", factor, term)
            elif site.operator not in FUNCTIONS and (found := parameters(fusion.rewrite, site)):
                x, (zero, scale) = known[site[0].name], (total.code.constant(n.item(), real) for n in found)
                if site.operator == "QuantizeLinear":
                    known[name] = quantise(x / scale, zero, np.iinfo(site.result.dtype).min)
                else:
                    known[name] = (to_float(x) - zero) * scale
            elif factor_for := self.reciprocal(site):
                known[name] = known[site[0].name] * factor_for
            else:
                known[name] = FUNCTIONS[site.operator](*map(operand, site.inputs), **site.given)
        result = known[fusion.values[-1].name]
        (self.out + at).store(result.convert("trunc", result.of("i8")) if self.dtype.itemsize == 1 else result)

    def reciprocal(self, site: Site) -> float | None:
        """That of a constant divisor. The product may be off by a last digit, which rounding makes a whole step."""
        divisor = site[1].constant if site.operator == "Div" else None
        if divisor is None or divisor.size != 1 or not 1e-30 < abs(divisor.item()) < 1e30:
            return None
        rounds = any(step.operator == "Round" or step.result.dtype.kind in "iu" for step in self.fusion.sites)
        return None if rounds else 1 / float(divisor.item())

    def call(self, stated: Shape) -> Value:
        """Adds the kernel's node, once its code is written."""
        site, last = self.fusion.layer, self.fusion.values[-1]
        table = np.concatenate([*self.rows.values(), self.zeros.view(np.int32), np.arange(1, 3, dtype=np.int32)])
        self.operands[self.table_at] = site.constant(table)  # IREE would fill one of equal numbers anew in each call
        return self.fusion.rewrite.call(site, self.kernel, self.operands, last.element, stated)

    def close(self) -> None:
        shape = self.fusion.layer.result.shape
        self.give(self.call([shape[axis] for axis in channels_last(len(shape))] if self.fusion.twin else shape))

    def give(self, result: Value) -> None:
        """The values that the kernel never stores are only measured, so its result stands for them."""
        fusion = self.fusion
        fusion.rewrite.unstored.update(value.name for value in fusion.values[:-1])
        for value in fusion.values:
            value.type.tensor_type.elem_type = result.element
            fusion.rewrite.give(fusion.layer, value.name, result, twin=fusion.twin)
