"""Writes cases whose names match a pattern into a folder: python generate.py FOLDER PATTERN

Those named pinned_* and patterns_* are in the files of those names, test_* are ONNX's own node tests, and OPERATOR_N
are drawn by a recipe.
"""

import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from case import Case, misleads, write
from draw import TYPES, Draw
from onnx import numpy_helper
from recipes import RECIPES

# Their results are random, so no two programs agree.
RANDOM = re.compile(r"bernoulli|training_dropout(?!_zero)")


def written(kind: str) -> Iterator[Case]:
    text = re.sub(r"(?m)^#.*", "", Path(__file__).with_name(f"{kind}.onnxtxt").read_text())
    for opset, body in re.findall(r"(?ms)^(\d+) (.*?)(?=^\d|\Z)", text):
        domains = ', "com.microsoft" : 1' * ("com.microsoft" in body)
        model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}{domains}]> {body}')
        graph, d = model.graph, Draw("Identity", 0)
        given = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        inputs = []
        for value in list(graph.input):
            tensor = value.type.tensor_type
            shape = [dim.dim_value or int(dim.dim_param[1:]) for dim in tensor.shape.dim]
            array = given.get(value.name, d.data(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name))
            if value.name.isupper():
                graph.input.remove(value)
                graph.initializer.append(numpy_helper.from_array(array, value.name))
            else:
                inputs.append(array)
        fed = {value.name for value in graph.input}
        for initializer in [tensor for tensor in graph.initializer if tensor.name in fed]:
            graph.initializer.remove(initializer)
        yield Case(
            f"{kind}_{graph.name}", model, inputs, may_fail=kind != "pinned", steps=int(graph.name.startswith("qdq"))
        )


def node_tests() -> Iterator[Case]:
    from onnx.backend.test.case.node import collect_testcases  # runs for seconds

    for test in collect_testcases():
        inputs, outputs = test.data_sets[0]
        arrays = [numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x for x in (*inputs, *outputs)]
        plain = all(isinstance(x, np.ndarray | np.generic) and x.dtype.name in TYPES.values() for x in arrays)
        if plain and "_expanded" not in test.name and not RANDOM.search(test.name):
            answers = None if misleads(test.model) else arrays[len(inputs) :]
            yield Case(test.name, test.model, arrays[: len(inputs)], answers)


def main(root: Path, pattern: re.Pattern[str]) -> None:
    for case in (*written("pinned"), *written("patterns")):
        if pattern.search(case.name):
            write(case, root)
    if pattern.pattern == "^pinned_":
        return
    for case in node_tests():
        if pattern.search(case.name):
            write(case, root)
    for operator, (recipe, count) in RECIPES.items():
        for number in range(count):
            if not pattern.search(f"{operator}_{number}"):
                continue
            case = recipe(Draw(operator, number))
            try:
                write(case, root)
            except Exception as error:  # ONNX Runtime's errors have no base of their own
                shutil.rmtree(root / case.name, ignore_errors=True)
                print(f"{case.name} has no answer: {str(error)[-200:]}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]), re.compile(sys.argv[2]))
