"""Triton through PyTriton: its dynamic batcher, and a model instance for each worker."""

import signal
from typing import Any

import numpy as np
from pytriton.decorators import batch
from pytriton.model_config import DynamicBatcher, ModelConfig, Tensor
from pytriton.triton import Triton, TritonConfig

from peers.hosts.models import Array
from peers.hosts.plan import CORES, LOOPBACK, Hosted, announce, free_port, read_plan


def _instance(hosted: Hosted) -> Any:
    # Instances are threads of one process, so they share TensorFlow's threads.
    model = hosted.load(None if hosted.compiled else CORES)

    def infer(**inputs: Array) -> dict[str, Array]:
        return {"output": model.predict(inputs[model.input_name])}

    return batch(infer)


def main() -> None:
    # PyTriton frees its shared memory only when it is interrupted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    plan, grpc, http = read_plan(), free_port(), free_port()
    config = TritonConfig(
        grpc_address=LOOPBACK,
        grpc_port=grpc,
        http_address=LOOPBACK,
        http_port=http,
        allow_metrics=False,
    )
    with Triton(config=config) as triton:
        for hosted in plan:
            kind = hosted.kind
            triton.bind(
                model_name=hosted.name,
                infer_func=[_instance(hosted) for _ in range(hosted.workers)],
                inputs=[Tensor(name=kind.input_name, dtype=kind.dtype, shape=kind.row_shape)],
                outputs=[Tensor(name="output", dtype=np.float32, shape=(-1,))],
                config=ModelConfig(max_batch_size=kind.max_batch, batcher=DynamicBatcher()),
            )
        announce({hosted.name: {"grpc": [grpc], "http": [http]} for hosted in plan})
        triton.serve()


if __name__ == "__main__":
    main()
