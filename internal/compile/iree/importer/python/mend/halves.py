"""float16, in which IREE also keeps its sums. Those overflow at 65,504, and stop growing by ones at 2,048."""

import onnx

from .builder import Site, Value, rule

HALF, FLOAT = onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT


@rule("AveragePool GlobalAveragePool GlobalLpPool LpPool CumSum LogSoftmax Softmax")
@rule("GroupNormalization InstanceNormalization LpNormalization LRN MeanVarianceNormalization")
@rule("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceProd ReduceSum ReduceSumSquare")
def sum_in_full(site: Site) -> Value | None:
    if site[0].element != HALF:
        return None
    (wide,) = site.again(*(x.cast(FLOAT) if x and x.element == HALF else x for x in site.inputs), **site.given)
    return wide.cast(HALF)
