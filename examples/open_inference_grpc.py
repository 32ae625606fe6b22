"""The Open Inference Protocol over gRPC. Needs `tritonclient[grpc]`.

Usage: python examples/open_inference_grpc.py HOST:GRPC_PORT
"""

import sys

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput


def main(address: str) -> None:
    # The input's name picks the `raw` signature.
    years = InferInput("YearsExperience", [2], "FP64").set_data_from_numpy(np.array([5.0, 10.0]))
    with InferenceServerClient(address) as client:
        for salary in client.infer("salary", [years]).as_numpy("prediction"):
            print(f"salary: {salary:.0f}")


if __name__ == "__main__":
    main(sys.argv[1])
