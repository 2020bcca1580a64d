"""The one layout of packed weights, which every processor's kernel reads. A Go package stores them once for all.

Each group's output channels lie in panels of 16, of which the last is filled with zeros:

    floats  [group][panel][tap][depth][16]
    bytes   [group][panel][tap][depth / 4][16][4]
"""

import numpy as np

PANEL = 16
QUAD = 4


def padded(array: np.ndarray, axis: int, unit: int) -> np.ndarray:
    return np.pad(array, [(0, -size % unit * (i == axis)) for i, size in enumerate(array.shape)])


def pack(weights: np.ndarray) -> np.ndarray:
    """Takes groups x taps x depth x channels. The depth of bytes is a multiple of four."""
    weights, run = padded(weights, 3, PANEL), QUAD // weights.itemsize
    return weights.reshape(len(weights), -1, run, weights.shape[3] // PANEL, PANEL).transpose(0, 3, 1, 4, 2).ravel()
