"""LiteRT as a contender of the benchmark. It speaks as the Go program in driver/ does."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter


def batch(call: Callable[[], object], count: int) -> float:
    start = time.perf_counter_ns()
    for _ in range(count):
        call()
    return (time.perf_counter_ns() - start) / count


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    interpreter = Interpreter(model_path=request["model"], num_threads=request["threads"])
    interpreter.allocate_tensors()
    for port, given in zip(interpreter.get_input_details(), request["inputs"], strict=True):
        interpreter.set_tensor(port["index"], np.fromfile(given["path"], given["type"]).reshape(given["shape"]))
    interpreter.invoke()
    Path(request["output"]).write_bytes(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).tobytes())
    for line in sys.stdin:
        calls, batches = map(int, line.split())
        print(json.dumps({"nanoseconds": min(batch(interpreter.invoke, calls) for _ in range(batches))}), flush=True)
