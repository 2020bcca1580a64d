"""Finds attention in the forms that exporters give it, going back from its second product:

    q, k: [Transpose] [Mul] -> MatMul -> [Mul, Div] -> [Add, Where]... -> Softmax -> [no NaN] -> MatMul -> [Transpose]

The nodes that the kernel stands for stay in the graph for their checks, and IREE drops their work.
"""

import json
from dataclasses import dataclass, field

import numpy as np
import onnx
from mend.builder import Site, Value
from program import CHECK

from .attention import Attention, Mask
from .dispatch import MOST_AXES, MOST_OPERANDS, Kernel
from .rewrite import Rewrite
from .views import View, stack_of, view

FLOAT, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
DEEPEST = 256  # a block's queries and sums are on the stack


@dataclass
class Scores:
    q: Value
    k: Value
    factors: list[tuple[Value, bool]] = field(default_factory=list)  # single numbers, each with whether it divides
    masks: list[tuple[Value, Mask]] = field(default_factory=list)


def is_single(x: Value) -> bool:
    return x.is_ranked and all(size == 1 for size in x.shape)


def scaling(rewrite: Rewrite, x: Value) -> tuple[Value, list[tuple[Value, bool]]]:
    """Takes the factors off a value."""
    site = rewrite.source(x, "Mul", "Div")
    if not site or not is_single(site[1]) or not site[0].is_ranked or len(site[1].shape) > len(site[0].shape):
        return x, []
    inner, factors = scaling(rewrite, site[0])
    return inner, [*factors, (site[1], site.operator == "Div")]


def scores_of(rewrite: Rewrite, x: Value, masks: int = 2) -> Scores | None:
    plain, factors = scaling(rewrite, x)
    if product := rewrite.source(plain, "MatMul"):
        (q, of_q), (k, of_k) = scaling(rewrite, product[0]), scaling(rewrite, product[1])
        return Scores(q, k, [*of_q, *of_k, *factors])
    if not masks or not (site := rewrite.source(x, "Add", "Where")):
        return None
    first = len(site.inputs) - 2
    for own, other in (first, first + 1), (first + 1, first):
        fill = rewrite.number(site[other]) if site.operator == "Where" else None
        if (site.operator == "Add" or fill is not None) and (found := scores_of(rewrite, site[own], masks - 1)):
            found.masks.append((site[other], Mask()) if fill is None else (site[0], Mask(fill, keeps=own == 1)))
            return found
    return None


def weights_of(rewrite: Rewrite, x: Value) -> Value:
    """Goes back over what puts 0 for a NaN, as the kernel does where no key counts, or reshapes there and back."""
    if (site := rewrite.source(x, "Where")) and (test := rewrite.source(site[0], "IsNaN")):
        is_guard = rewrite.number(site[1]) == 0 and rewrite.origin(test[0]) == rewrite.origin(site[2])
        return site[2] if is_guard else x
    first = x
    while not rewrite.softmax_input(first) and (site := rewrite.source(first, "Reshape", "Flatten")):
        first = site[0]
    if not x.is_ranked or not first.is_ranked or len(x.shape) != len(first.shape):
        return x
    return first if all(a == b or None in (a, b) for a, b in zip(x.shape, first.shape, strict=True)) else x


def is_output(rewrite: Rewrite, weights: Value) -> bool:
    """Some exports give out the weights, which must then be stored anyway."""
    if any(rewrite.origin(Value(weights.site, x.name)) == rewrite.origin(weights) for x in rewrite.scope.graph.output):
        return True
    site = rewrite.source(weights, "Reshape", "Flatten")
    return bool(site and is_output(rewrite, site[0]))


def unexpanded(rewrite: Rewrite, x: Value) -> Value:
    site = rewrite.source(x, "Expand", "Cast")
    if site and site[0].is_ranked and (site.operator == "Expand" or site[0].element == onnx.TensorProto.BOOL):
        inner = unexpanded(rewrite, site[0])
        return inner if inner.element in (FLOAT, onnx.TensorProto.BOOL) else x
    return x


def attention(rewrite: Rewrite, site: Site) -> bool:
    weights, stated = weights_of(rewrite, site[0]), site.result.shape
    softmaxed, rank = rewrite.softmax_input(weights), len(stated)
    if not softmaxed or site.result.element != FLOAT or not 2 <= rank <= MOST_AXES or is_output(rewrite, site[0]):
        return False
    if not (scores := scores_of(rewrite, softmaxed)) or len(scores.factors) > MOST_OPERANDS:
        return False
    operands = [scores.q, scores.k, site[1], *(x for x, _ in scores.masks)]
    if not all(x.is_ranked and len(x.shape) <= rank for x in operands) or min(len(x.shape) for x in operands[:3]) < 2:
        return False
    views = [view(rewrite, x) for x in operands[:3]]
    stated_masks = [View(x, list(range(len(x.shape)))).shape(0, rank) for x in operands[3:]]
    views += [View(x, list(range(len(x.shape)))) for x in (unexpanded(rewrite, mask) for mask in operands[3:])]
    q, k, v, *_ = shapes = [x.shape(i, rank) for i, x in enumerate(views)]
    depth, width = q[-1], v[-1]
    if not isinstance(depth, int) or not isinstance(width, int) or not all(0 < n <= DEEPEST for n in (depth, width)):
        return False
    shape = [*stack_of(shapes), q[-2], width]
    room = [*stack_of(shapes[:3]), q[-2], k[-1]]
    if any(size != 1 == own for mask in stated_masks for size, own in zip(mask, room, strict=True)):
        return False  # a mask makes the scores larger
    asked, shape = shape, [size or own for size, own in zip(stated, shape, strict=True)]
    if 0 in stated or any(isinstance(own, int) and own != size for own, size in zip(asked, shape, strict=True)):
        return False
    if weights.name != site[0].name:
        require_same_shape(rewrite, site, weights)
    order, turned = transpose_after(rewrite, site)
    kernel = Kernel("attention", [shape[axis] for axis in order])
    sentence = f'MatMul in node "{site.node.name}": its result must have the sizes that the model states'
    kernel.equal += [(own, size, sentence) for own, size in zip(asked, shape, strict=True) if own != size]
    writer = Attention(kernel, rewrite.vectors, views, [mask for _, mask in scores.masks], depth, width)
    writer.write(np.argsort(order).tolist(), [divides for _, divides in scores.factors])
    stored = [real(rewrite, site, x.stored) for x in views] + [x for x, _ in scores.factors]
    result = rewrite.call(site, kernel, stored, FLOAT, [stated[axis] for axis in order])
    if turned:
        rewrite.give(site, turned.name, result, twin=False)
        result = rewrite.add(site, "Transpose", [result], FLOAT, stated, perm=np.argsort(order).tolist())
    rewrite.give(site, site.result.name, result, twin=False)
    return True


def real(rewrite: Rewrite, site: Site, x: Value) -> Value:
    if x.element == FLOAT:
        return x
    if (key := f"{x.name} as floats") not in rewrite.made:
        rewrite.made[key] = rewrite.add(site, "Cast", [x], FLOAT, x.shape, to=FLOAT)
    return rewrite.made[key]


def transpose_after(rewrite: Rewrite, site: Site) -> tuple[list[int], Value | None]:
    """Takes one that keeps the last axis, and returns its order and its result."""
    stated = site.result.shape
    for position in rewrite.readers[site.result.name]:
        reader = Site(rewrite.scope, rewrite.original[position])
        order = reader.get("perm") if reader.operator == "Transpose" and reader.result.is_ranked else None
        if order and order[-1] == len(stated) - 1 and reader.result.shape == [stated[axis] for axis in order]:
            rewrite.fused.add(position)
            return order, reader.result
    return list(range(len(stated))), None


def require_same_shape(rewrite: Rewrite, site: Site, weights: Value) -> None:
    """The product's own check is of the reshaped weights, and the kernel never reshapes them."""
    rank = len(weights.shape)
    steps = [["size", operand, axis] for operand in (1, 2) for axis in range(rank)]
    steps += [["eq", axis, rank + axis] for axis in range(rank)]
    sentence = f'MatMul in node "{site.node.name}": its weights changed shape after the softmax; use --kernels generic'
    details = {"kind": "sizes", "sentences": [sentence] * rank, "steps": steps, "terms": [*range(2 * rank, 3 * rank)]}
    rewrite.add(site, CHECK, [site.constant(0), weights, site[0]], INT64, [], check=json.dumps(details))
