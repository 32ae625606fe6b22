import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from tests.support.saved_models import rows, save, signature
from zoo_runtime.checks import Check
from zoo_runtime.compiler import Compiler
from zoo_runtime.engines.tensorflow import TensorFlowEngine


def test_only_wide_pointwise_layers_become_int8_and_the_answer_holds(tmp_path):
    random = np.random.default_rng(0)
    spatial, narrow, wide, strided = (
        tf.Variable(random.normal(size=shape).astype("float32"))
        for shape in ((3, 3, 64, 32), (1, 1, 32, 128), (1, 1, 128, 96), (1, 1, 96, 80))
    )

    def forward(x):
        for kernel, stride in ((spatial, 1), (narrow, 1), (wide, 1), (strided, 2)):
            x = tf.nn.relu(tf.nn.conv2d(x, kernel, stride, "SAME"))
        return {"y": x}

    folder, copy = tmp_path / "model", tmp_path / "copy.tflite"
    save(folder, spatial, narrow, wide, strided, s=signature(forward, x=rows(6, 6, 64)))
    reference = TensorFlowEngine(folder)
    inputs = {"x": random.normal(size=(3, 6, 6, 64)).astype("float32")}
    checks = [Check(inputs, reference.run("s", inputs))]
    compiled = Compiler(folder, reference).compile("s", checks, copy, "int8", by_row=True)
    tensors = Interpreter(str(copy)).get_tensor_details()
    assert [it["shape"].tolist() for it in tensors if it["dtype"] == np.int8] == [[96, 128]]
    assert 0 < compiled.largest_error < 0.02
