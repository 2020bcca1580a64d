"""Who may take a node of each operator. They are asked in order, and each returns whether it took it."""

from collections.abc import Callable

from mend.builder import Site
from program import CHECK

from . import integers, layers, layout, matrices, moves, pools, ranges, rows
from .elements import FUNCTIONS
from .patterns import attention
from .rewrite import Rewrite

TAKERS: dict[str, list[Callable[[Rewrite, Site], bool]]] = {
    **{name: [layout.on_twins] for name in (*FUNCTIONS, "Sum", "Pow", "Sqrt", "Exp", "Neg", "Abs")},
    "Conv": [integers.convolution, layers.convolution],
    "ConvInteger": [integers.convolution],
    "ConvTranspose": [layers.transposed_convolution],
    "MatMul": [integers.product, layers.product, attention, matrices.product],
    "Gemm": [integers.product, layers.product, matrices.product],
    "MatMulInteger": [integers.product, matrices.integer_product],
    "AveragePool": [pools.pool],
    "MaxPool": [pools.pool],
    "GlobalAveragePool": [pools.global_pool],
    "GlobalMaxPool": [pools.global_pool],
    "Resize": [pools.enlarge],
    "Softmax": [rows.softmax],
    "LayerNormalization": [rows.layer_normalisation],
    "Div": [rows.spelled_normalisation, layout.on_twins],
    "Mul": [rows.spelled_normalisation, layout.on_twins],
    "DynamicQuantizeLinear": [ranges.quantise_by_range],
    "QuantizeLinear": [layout.quantiser],
    "DequantizeLinear": [layout.quantiser],
    "Concat": [moves.join_channels, layout.on_twins, moves.join],
    "Gather": [moves.look_up],
    "Squeeze": [layout.squeeze],
    "Slice": [layout.whole_slice, moves.cut],
    CHECK: [layout.measure_twins],
}
