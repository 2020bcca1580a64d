"""Floats of 16 bits, in which IREE also keeps its sums. float16's overflow at 65,504; bfloat16's stall at 256."""

import onnx

from .builder import Site, Value, rule

HALVES, FLOAT = (onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16), onnx.TensorProto.FLOAT


@rule("AveragePool GlobalAveragePool GlobalLpPool LpPool CumSum LogSoftmax Softmax")
@rule("GroupNormalization InstanceNormalization LpNormalization LRN MeanVarianceNormalization")
@rule("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceProd ReduceSum ReduceSumSquare")
def sum_in_full(site: Site) -> Value | None:
    if (half := site[0].element) not in HALVES:
        return None
    (wide,) = site.again(*(x.cast(FLOAT) if x and x.element == half else x for x in site.inputs), **site.given)
    return wide.cast(half)
