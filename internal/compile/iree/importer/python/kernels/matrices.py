"""The product of two stacks of matrices, of which neither is a layer's weights. Any of their sizes may be open.

    for each matrix, each chunk of rows and each block of columns:      a workgroup
        for each stretch of the depth:
            copy that much of the block to the stack                    whatever its strides, and however narrow
            for each tile of rows: sums += rows x block
        copy the sums to the result

Bytes are multiplied as floats. A stretch is so short that its sums are exact, and those are added as integers.
"""

import onnx
from mend.builder import Site, Value

from . import llvm
from .dispatch import MOST_AXES, Kernel, Size, Vectors, pieces
from .llvm import vector
from .products import Product
from .rewrite import Rewrite, follows
from .tiles import shape_for
from .views import Matrix, View, copy, on_stack, split_workgroup, stack_of, strides_of, view

FLOAT = onnx.TensorProto.FLOAT
ROWS, STRETCH = 96, 128
FEWEST = 32  # elements of the second matrix, below which IREE's loops do as well


def product(rewrite: Rewrite, site: Site) -> bool:
    if site[0].element != FLOAT or not all(x.is_ranked and len(x.shape) > 1 for x in (site[0], site[1])):
        return False
    a, b = view(rewrite, site[0]), view(rewrite, site[1])
    for x, flag in (a, "transA"), (b, "transB"):
        x.order = x.order[:: -1 if site.get(flag) else 1]
    if not (shape := shape_of(site, a, b)):
        return False
    result, stated = place(rewrite, site, a, b, shape), site.result.shape

    def scaled(x: Value, name: str) -> Value:
        return x if site.get(name, 1) == 1 else rewrite.add(site, "Mul", [x, x.like(site.get(name))], FLOAT, x.shape)

    result = scaled(result, "alpha")
    if site.optional(2):
        result = rewrite.add(site, "Add", [result, scaled(site[2], "beta")], FLOAT, stated)
    rewrite.give(site, site.result.name, result, twin=False)
    return True


def integer_product(rewrite: Rewrite, site: Site) -> bool:
    given = [x for x in site.inputs if x]
    if not all(x.is_ranked for x in given) or min(len(x.shape) for x in given[:2]) < 2:
        return False
    a, b = (View(x, list(range(len(x.shape)))) for x in given[:2])
    if not (shape := shape_of(site, a, b)):
        return False

    def real(x: Value) -> Value:
        return rewrite.add(site, "Cast", [x], FLOAT, x.shape, to=FLOAT)

    for x, zero in (a, site.optional(2)), (b, site.optional(3)):
        x.stored = real(x.stored)
        if zero:
            x.stored = rewrite.add(site, "Sub", [x.stored, real(zero)], FLOAT, x.stored.shape)
    rewrite.give(site, site.result.name, place(rewrite, site, a, b, shape), twin=False)
    return True


def shape_of(site: Site, a: View, b: View) -> list[Size] | None:
    rank = max(len(a.order), len(b.order))
    left, right = a.shape(0, rank), b.shape(1, rank)
    shape, (depth, width) = [*stack_of([left, right]), left[-2], right[-1]], right[-2:]
    is_tiny = isinstance(depth, int) and isinstance(width, int) and depth * width < FEWEST
    return shape if follows(site.result.shape, shape) and not is_tiny and 0 not in shape and rank <= MOST_AXES else None


def place(rewrite: Rewrite, site: Site, a: View, b: View, shape: list[Size]) -> Value:
    kernel = Kernel("matrices", shape)
    write(kernel, rewrite.vectors, [a, b], "f32" if site.result.element == FLOAT else "i32")
    return rewrite.call(site, kernel, [a.stored, b.stored], site.result.element, site.result.shape)


def write(kernel: Kernel, vectors: Vectors, views: list[View], element: str) -> None:
    code, rank, lanes, (*stack, height, length) = kernel.code, len(kernel.shape), vectors.lanes, kernel.shape
    count = vectors.registers // 8
    count = min(count, -(-length // lanes)) if isinstance(length, int) else count
    product, width = Product(lanes), count * lanes
    tall = shape_for(width, product, vectors).pixels
    *places, chunk, block = split_workgroup(kernel, [*stack, pieces(height, ROWS), pieces(length, width)])
    a, b = (
        Matrix.of(kernel, code.binding(i), x.shape(i, rank), x.strides(i, rank), places) for i, x in enumerate(views)
    )
    out = Matrix.of(kernel, code.binding(2, element), kernel.shape, strides_of(kernel.shape, [*range(rank)]), places)
    top, left = chunk * ROWS, block * width
    rows, columns = (out.rows - top).at_most(ROWS), (out.columns - left).at_most(width)
    packed, totals = on_stack(code, STRETCH, width), on_stack(code, ROWS + tall, width, element)
    for matrix, used in (packed, a.columns.at_most(STRETCH)), (totals, rows + tall):
        with code.each(0, used) as row:
            matrix.at(row, 0).store(code.constant(0, vector(width, matrix.start.element)))

    with code.each(0, a.columns, STRETCH) as first:
        depth = (a.columns - first).at_most(STRETCH)
        if views[1].order[-1] == len(views[1].order) - 1:
            copy(b.part(first, left, depth, columns), packed, lanes, turns=False)
        else:
            copy(b.part(first, left, depth, columns).turned(), packed.turned(), lanes, turns=True)
        with code.each(0, rows, tall) as tile:
            starts = [a.at(top + (tile + i).at_most(rows - 1), first) for i in range(tall)]

            def step(d: llvm.Value, sums: list[llvm.Value]) -> list[llvm.Value]:
                inputs = [start + d * a.column_stride for start in starts]
                return product.step(sums, inputs, [packed.at(d, v * lanes) for v in range(count)])

            for i, x in enumerate(code.fold(depth, product.start(code, tall, [lanes] * count), step)):
                total, whole = totals.at(tile + i // count, i % count * lanes), x.of(element)
                total.store(total.load(whole) + (x if element == "f32" else x.convert("fptosi", whole)))
    copy(totals.part(0, 0, rows, columns), out.part(top, left, rows, columns), lanes, turns=False)
