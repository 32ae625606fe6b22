"""The Open Inference Protocol over REST, with binary tensors. Needs `tritonclient[http]`.

Usage: python examples/open_inference_rest.py HOST:HTTP_PORT
"""

import sys

import numpy as np
from tritonclient.http import InferenceServerClient, InferInput


def main(address: str) -> None:
    texts = {"a": "A man plays guitar", "b": "Someone makes music"}
    inputs = [
        InferInput(name, [1], "BYTES").set_data_from_numpy(np.array([text], object))
        for name, text in texts.items()
    ]
    with InferenceServerClient(address) as client:
        [score] = client.infer("text-similarity", inputs).as_numpy("score")
    print(f"similarity: {score:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
