"""Times ONNX Runtime or LiteRT on one thread, as the request in the argument asks.

It prints the nanoseconds that a call took in the fastest batch, and writes the model's first output.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

# A function that runs the model, and one that returns its first output.
Calls = tuple[Callable[[], object], Callable[[], np.ndarray]]


def onnx_runtime(model: str, inputs: list[np.ndarray]) -> Calls:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feeds = {port.name: value for port, value in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feeds), lambda: session.run(None, feeds)[0]


def litert(model: str, inputs: list[np.ndarray]) -> Calls:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=model, num_threads=1)
    interpreter.allocate_tensors()
    for port, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], value)
    return interpreter.invoke, lambda: interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def batch(call: Callable[[], object], count: int) -> float:
    start = time.perf_counter_ns()
    for _ in range(count):
        call()
    return (time.perf_counter_ns() - start) / count


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    tensors = [np.fromfile(i["path"], i["type"]).reshape(i["shape"]) for i in request["inputs"]]
    load = onnx_runtime if request["model"].endswith(".onnx") else litert
    run, output = load(request["model"], tensors)
    run()
    print(min(batch(run, request["calls"]) for _ in range(request["batches"])))
    Path(request["output"]).write_bytes(output().tobytes())
