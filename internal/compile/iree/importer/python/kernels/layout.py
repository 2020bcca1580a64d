"""Lets the nodes between two kernels work on twins, so that no transpose is left there."""

import json

from mend.builder import Site

from .rewrite import Rewrite, channels_last

ENDLESS = 2**31 - 1  # exporters end a slice here, or later, to mean all of an axis


def on_twins(rewrite: Rewrite, site: Site) -> bool:
    """An element-wise operator, or a Concat."""
    given, rank = [x for x in site.inputs if x], len(site.result.shape)
    if not any(x.name in rewrite.twins for x in given) or not all(x.is_ranked for x in given):
        return False
    if not all(len(x.shape) in (0, rank) or x.constant is not None for x in given):
        return False
    order, settings = channels_last(rank), site.given
    if site.operator == "Concat":
        settings = {"axis": order.index(site.get("axis") % rank)}
    operands = [rewrite.last(x, rank) if x.shape else x for x in given]
    shape = [site.result.shape[axis] for axis in order]
    result = rewrite.add(site, site.operator, operands, site.result.element, shape, **settings)
    rewrite.give(site, site.result.name, result, twin=True)
    return True


def quantiser(rewrite: Rewrite, site: Site) -> bool:
    """A QuantizeLinear or a DequantizeLinear with one scale."""
    if not (twin := rewrite.twins.get(site[0].name)) or not site[1].is_ranked or site[1].shape not in ([], [1]):
        return False
    result = rewrite.add(site, site.operator, [twin, *site.inputs[1:]], site.result.element, twin.shape, **site.given)
    rewrite.give(site, site.result.name, result, twin=True)
    return True


def squeeze(rewrite: Rewrite, site: Site) -> bool:
    twin, axes, rank = rewrite.twins.get(site[0].name), site.optional(1), len(site.result.shape)
    if not twin or not axes or axes.constant is None or rank < 3 or (axes.constant % len(twin.shape) < 2).any():
        return False
    operands = [twin, site.constant(axes.constant % len(twin.shape) - 1)]
    result = rewrite.add(site, "Squeeze", operands, twin.element, [site.result.shape[i] for i in channels_last(rank)])
    rewrite.give(site, site.result.name, result, twin=True)
    return True


def whole_slice(rewrite: Rewrite, site: Site) -> bool:
    twin, steps = rewrite.twins.get(site[0].name), site.optional(4)
    if (
        not twin
        or site[0].shape != site.result.shape
        or (steps and (steps.constant is None or (steps.constant != 1).any()))
    ):
        return False
    starts, ends = site[1].constant, site[2].constant
    if starts is None or ends is None or starts.any() or (ends < ENDLESS).any():
        return False
    rewrite.give(site, site.result.name, twin, twin=True)
    return True


def measure_twins(rewrite: Rewrite, site: Site) -> bool:
    """Has a check take its sizes from twins. The node stays."""
    details = json.loads(site.get("check"))
    for position, name in enumerate(site.node.input):
        if position and (twin := rewrite.twins.get(name)):
            site.node.input[position] = twin.name
            for step in details["steps"]:
                if step[:2] == ["size", position]:
                    step[2] = channels_last(len(twin.shape)).index(step[2])
    site.node.attribute[0].s = json.dumps(details).encode()
    return False
