"""STFT, as a layer that our kernels take, and its windows."""

import numpy as np
import onnx

from .builder import Site, Value, rule

LONGEST = 1024  # a frame; its weights grow with the square of that


@rule("STFT")
def short_time_transform(site: Site) -> Value | None:
    """That of a real signal is a convolution, with a cosine and a sine under the window for each bin."""
    x, step, window, length = site[0], site[1].constant, site.optional(2), site.optional(3)
    if x.element != onnx.TensorProto.FLOAT or not x.is_ranked or x.shape[2] != 1 or step is None:
        return None
    given = window or length
    if not given or (numbers := given.constant) is None:
        return None
    if not 0 < (count := numbers.size if window else int(numbers.item())) <= LONGEST:
        return None
    bins = count // 2 + 1 if site.get("onesided", 1) else count
    angles = -2 * np.pi * (np.outer(range(bins), range(count)) % count) / count
    weights = np.stack([np.cos(angles), np.sin(angles)], axis=1) * (numbers if window else 1)
    signal = site.op("Transpose", x, perm=[0, 2, 1])
    parts = site.op("Conv", signal, weights.reshape(-1, 1, count).astype(np.float32), strides=[step.item()])
    frames = site.op("Transpose", parts, perm=[0, 2, 1])
    return site.op("Reshape", frames, [0, 0, bins, 2]).declare([*frames.shape[:2], bins, 2])


@rule("HammingWindow")
def hamming(site: Site) -> Value | None:
    """From opset 29 its coefficients are attributes, with other defaults than those that IREE has built in."""
    if site.scope.opset < 29:
        return None
    alpha: float = site.get("alpha", 0.54)
    beta: float = site.get("beta", 0.46)
    hann = site.op("HannWindow", site[0], periodic=site.get("periodic", 1))
    return (hann * (2 * beta) + (alpha - beta)).cast(site.get("output_datatype", onnx.TensorProto.FLOAT))
