"""Calls small ONNX models with operands that are right and wrong, through ireego and through ONNX Runtime.

    python testdata/onnx-checks FILE... [--target TARGET --cpu CPU --runner COMMAND...]

A file holds graphs in ONNX's text syntax, each followed by calls. A call gives each input its shape, and its values
unless random ones will do. After a colon comes what ireego's error must say, besides the name of the node y:

    pick (float[?] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }
    > 3 1=2
    > 3 1=3 : an index is out of range

A call with no colon must give ONNX Runtime's result. ONNX Runtime must refuse the others, unless they start with ~,
for what it lets pass or crashes on. A file's graphs are compiled as one model, which is several times quicker.
An input whose name is in capitals becomes a constant, with random values. The values * are all that a byte has.

With a runner, which is the program in the folder runner, it makes only the right calls, on the code for that processor,
and requires that none of the heavy layers is left to IREE.
"""

import argparse
import base64
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper, numpy_helper

sys.path.append(str(Path(__file__).parent.with_name("onnx-sweep")))
from case import add_prefix

HEADING = '<ir_version: 9, opset_import: ["" : 19, "com.microsoft" : 1]>\n'
LEFT_TO_IREE = re.compile(rb"dispatch_\d+_(?:batch_)?(?:matmul|matvec|vecmat|mmt4d|conv|reduction|softmax)\w*")
RANDOM = np.random.default_rng(1)


@dataclass
class Case:
    model: onnx.ModelProto
    calls: list[str]

    def inputs(self, call: str) -> dict[str, np.ndarray]:
        arrays = {}
        for value, word in zip(self.model.graph.input, call.partition(":")[0].split()[1:], strict=True):
            sizes, _, numbers = word.partition("=")
            shape = [int(size) for size in sizes.split("x") if size]
            dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
            if numbers == "*":
                arrays[value.name] = RANDOM.integers(0, 256, shape).astype(dtype)
                continue
            listed = np.array([(float if dtype.kind == "f" else int)(n) for n in numbers.split(",") if n], dtype)
            arrays[value.name] = np.resize(listed, shape) if numbers else RANDOM.uniform(1, 3, shape).astype(dtype)
        return arrays

    def reference(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray] | None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession(self.model.SerializeToString(), options)
        try:
            return list(session.run(None, inputs))
        except Exception:  # its errors have no other base
            return None


def draw_weights(graph: onnx.GraphProto) -> None:
    for value in [value for value in graph.input if value.name.isupper()]:
        shape = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        limit = (np.prod(shape) / max(shape)) ** -0.5 if dtype.kind == "f" else 60  # ONNX Runtime's sums saturate
        array = RANDOM.uniform(-limit, limit, shape).astype(dtype)
        graph.initializer.append(numpy_helper.from_array(array, value.name))
        graph.input.remove(value)


def read(path: Path) -> list[Case]:
    cases = []
    for text, calls in re.findall(r"(?ms)^(\w.*?)((?:^[>~] [^\n]*\n)+)", path.read_text()):
        model = onnx.parser.parse_model(HEADING + text)
        draw_weights(model.graph)
        add_prefix(model.graph, f"{model.graph.name}.")
        cases.append(Case(model, calls.splitlines()))
    return cases


def run(module: str, inputs: dict[str, np.ndarray], outputs: list[str]) -> subprocess.CompletedProcess[str]:
    flags = [f"--input={name}={name}.npy" for name in inputs] + [f"--output={name}={name}.npy" for name in outputs]
    for name, array in inputs.items():
        np.save(f"{name}.npy", array)
    return subprocess.run(["ireego", "run", module, *flags], capture_output=True, text=True, check=False)


def fault(case: Case, call: str, module: str, others: dict[str, np.ndarray]) -> str | None:
    inputs, outputs = case.inputs(call), [value.name for value in case.model.graph.output]
    result, words = run(module, others | inputs, outputs), call.partition(": ")[2]
    if words:
        if result.returncode != 2 or words not in result.stderr or f' "{case.model.graph.name}.y' not in result.stderr:
            return f"exit {result.returncode}: {result.stderr}"
        return "ONNX Runtime takes it" if call[0] == ">" and case.reference(inputs) else None
    if result.returncode != 0:
        return result.stderr
    return difference(case, inputs, {name: np.load(f"{name}.npy") for name in outputs})


def fault_in_runner(case: Case, call: str, command: list[str], others: dict[str, np.ndarray]) -> str | None:
    inputs = case.inputs(call)
    request = [{"Shape": x.shape, "Data": base64.b64encode(x.tobytes()).decode()} for x in (others | inputs).values()]
    result = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return f"exit {result.returncode}: {result.stderr}"
    outputs = {
        name: np.frombuffer(base64.b64decode(x["Data"] or ""), x["Type"]).reshape(x["Shape"] or ())
        for name, x in json.loads(result.stdout).items()
    }
    return difference(case, inputs, outputs)


def difference(case: Case, inputs: dict[str, np.ndarray], outputs: dict[str, np.ndarray]) -> str | None:
    if not (expected := case.reference(inputs)):
        return "ONNX Runtime refuses it"
    for value, wanted in zip(case.model.graph.output, expected, strict=True):
        name, got = value.name, outputs[value.name]
        if got.shape != wanted.shape or not np.allclose(got, wanted, 1e-4 * (got.dtype.kind == "f"), 1e-5, True):
            return f"{name} is {got.shape} {got.ravel()[:8]}, not {wanted.shape} {wanted.ravel()[:8]}"
    return None


def check(path: Path, options: argparse.Namespace) -> bool:
    cases, whole = read(path), onnx.parser.parse_model(HEADING + "whole () => () {}")
    for case in cases:
        for part in ("input", "output", "node", "initializer", "value_info"):
            getattr(whole.graph, part).extend(getattr(case.model.graph, part))
    onnx.save(whole, f"{path.stem}.onnx")
    module, flags = (
        f"{path.stem}/{path.stem}.vmfb",
        [f"--target={options.target}", f"--cpu={options.cpu}", "--emit=vmfb"],
    )
    command = ["ireego", "compile", f"{path.stem}.onnx", "-o", path.stem, *(flags if options.runner else [])]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    first_calls = {name: array for case in cases for name, array in case.inputs(case.calls[0]).items()}
    faults = 0
    if options.runner and (left := set(LEFT_TO_IREE.findall(Path(module).read_bytes()))):
        print(f"no kernel of ours took {left}")
        faults += 1
    for case in cases:
        for call in case.calls:
            if not options.runner:
                problem = fault(case, call, module, first_calls)
            else:
                problem = None if ":" in call else fault_in_runner(case, call, [*options.runner, module], first_calls)
            if problem:
                print(f"{case.model.graph.name} {call}\n    {problem.strip()}")
                faults += 1
    print(f"{path.name}: {faults} of {sum(len(case.calls) for case in cases)} calls went wrong")
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--target")
    parser.add_argument("--cpu")
    parser.add_argument("--runner", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    sys.exit(not all([check(path, arguments) for path in arguments.files]))
