# /// script
# requires-python = ">=3.10,<3.14"
# dependencies = ["tensorflow-cpu>=2.20", "scikit-learn>=1.5"]
# ///
"""Train the example model and write it, with its test data, beside this script.

    uv run examples/digits/train.py

The results are committed, so nobody else needs TensorFlow. README.md credits the data.
"""

from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

HERE = Path(__file__).parent
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TEST_SAMPLES = 100
SEED = 1

Images = NDArray[np.float32]


def train(images: Images, classes: NDArray[np.int64]) -> keras.Model:
    """Returns a small network with each kind of layer that an image classifier usually has."""
    layers = keras.layers
    image = keras.Input((8, 8, 1), batch_size=1, name="image")
    x = layers.Conv2D(16, 3, padding="same", activation="relu", name="conv")(image)
    x = layers.DepthwiseConv2D(3, padding="same", activation="relu", name="depthwise")(x)
    x = layers.Conv2D(24, 1, activation="relu", name="pointwise")(x)
    x = layers.MaxPooling2D(name="pool")(x)
    x = layers.Reshape((-1,), name="flatten")(x)
    digit = layers.Dense(len(NAMES), activation="softmax", name="dense")(x)
    model = keras.Model(image, {"digit": digit}, name="digits")
    model.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(images, {"digit": classes}, batch_size=32, epochs=25, verbose=0)
    return model


def quantise(model: keras.Model, images: Images) -> bytes:
    """Returns the model as a .tflite file that is int8 throughout."""

    def samples() -> Iterator[list[Images]]:
        for image in images[:300]:
            yield [image[np.newaxis]]

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = samples
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def write_test_data(tflite: bytes, images: Images, classes: NDArray[np.int64]) -> None:
    """Writes held-out images as the model's own int8 values, and their true classes."""
    scale, zero_point = tf.lite.Interpreter(model_content=tflite).get_input_details()[0]["quantization"]
    stored = np.clip(np.round(images / scale) + zero_point, -128, 127).astype(np.int8)
    np.save(HERE / "test_images.npy", stored)
    (HERE / "test_classes.txt").write_text("".join(f"{digit}\n" for digit in classes))
    (HERE / "labels.txt").write_text("".join(f"{name}\n" for name in NAMES))
    for digit in (3, 7):
        np.save(HERE / f"{NAMES[digit]}.npy", stored[classes == digit][:1])


def main() -> None:
    keras.utils.set_random_seed(SEED)
    digits = load_digits()
    images = (digits.images[..., np.newaxis] / 16).astype(np.float32)
    train_images, test_images, train_classes, test_classes = train_test_split(
        images, digits.target, test_size=TEST_SAMPLES, stratify=digits.target, random_state=SEED
    )
    tflite = quantise(train(train_images, train_classes), train_images)
    (HERE / "digits.tflite").write_bytes(tflite)
    write_test_data(tflite, test_images, test_classes)


if __name__ == "__main__":
    main()
