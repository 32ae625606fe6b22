"""A stock TensorFlow Serving client. Needs `tensorflow-serving-api`.

Usage: python examples/tf_serving_grpc.py HOST:GRPC_PORT
"""

import sys

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc


def main(address: str) -> None:
    request = predict_pb2.PredictRequest()
    request.model_spec.name = "salary"
    request.model_spec.signature_name = "raw"
    request.inputs["YearsExperience"].CopyFrom(tf.make_tensor_proto([5.0, 10.0]))
    with grpc.insecure_channel(address) as channel:
        stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        response = stub.Predict(request, timeout=30)
    for salary in tf.make_ndarray(response.outputs["prediction"]):
        print(f"salary: {salary:.0f}")


if __name__ == "__main__":
    main(sys.argv[1])
