"""Turns a `.keras` file into a SavedModel. Runs only in a child process."""

import os
from pathlib import Path
from typing import Any

import tensorflow as tf

from zooserve.errors import InvalidInput
from zooserve.tensors import DEFAULT_SIGNATURE


def export(file: Path, folder: Path) -> None:
    """Outputs are named as `model.export` names them, but each weight is written only once."""
    os.environ["KERAS_BACKEND"] = "tensorflow"  # whichever the user's own settings choose
    import keras

    try:
        model = keras.saving.load_model(file, compile=False, safe_mode=True)
        inputs = model.inputs[0] if isinstance(model, keras.Sequential) else model.input
    except Exception as error:  # Keras raises whatever its layers and file readers do
        cause = str(error).strip().partition(". ")[0][:300]
        raise InvalidInput(
            f"Keras cannot load {file} in safe mode: {cause}. If the model has code of its own, "
            "call `model.export(FOLDER)` where you built it, and import that folder"
        ) from error

    def serve(*tensors: Any) -> Any:
        return model(keras.tree.pack_sequence_as(inputs, tensors), training=False)

    # A model that takes a dict is called by its keys, whatever its input layers are named.
    specs = [
        tf.TensorSpec(it.shape, it.dtype, str(path[-1]) if isinstance(inputs, dict) else it.name)
        for path, it in keras.tree.flatten_with_path(inputs)
    ]
    module = tf.Module()
    module.weights = [variable.value for variable in model.variables]
    module.tables = [
        it
        for it in tf.train.TrackableView(model).descendants()
        if isinstance(it, tf.saved_model.experimental.TrackableResource)
    ]
    function = tf.function(serve, input_signature=specs, autograph=False)
    tf.saved_model.save(module, str(folder), signatures={DEFAULT_SIGNATURE: function})
