"""A message just under 64 MiB passes every hop, in and out, and one just over is refused."""

import gzip

import numpy as np
import pytest
import tritonclient.grpc
import tritonclient.http
from tritonclient.utils import InferenceServerException

from tests.support.conformance_models import OIP_DTYPES
from tests.support.tf_client import assert_same, refused, sample
from tests.support.triton import Triton
from zooserve import Batch
from zooserve.errors import ResourceExhausted

UNDER, OVER = (64 << 20) - 4096, (64 << 20) + 4
PREDICT = "/v1/models/assorted:predict"


def floats(size):
    return np.arange(size // 4, dtype="float32")


def test_tensorflow_serving_grpc(client):
    reply = client.respond("assorted", {"x": floats(UNDER)}, "float32").outputs["y"]
    assert_same(np.array(reply.float_val, "float32"), floats(UNDER))
    with refused("RESOURCE_EXHAUSTED"):
        client.y("float32", floats(OVER))


def test_tensorflow_serving_rest(server):
    def body(size):
        return b'{"signature_name": "string", "inputs": "%b"}' % (b"a" * size)

    assert server.http.post(PREDICT, content=body(UNDER)).json() == {"outputs": "a" * UNDER}
    for content, headers in (
        (body(OVER), {}),
        ([body(OVER)], {}),  # in chunks, with no length declared
        (gzip.compress(body(OVER), 1), {"Content-Encoding": "gzip"}),
    ):
        response = server.http.post(PREDICT, content=content, headers=headers)
        assert response.status_code == 413 and "limit" in response.json()["error"]


@pytest.mark.parametrize(
    ("module", "status"), [(tritonclient.grpc, "RESOURCE_EXHAUSTED"), (tritonclient.http, "413")]
)
def test_open_inference(server, module, status):
    others = {dtype: sample(dtype) for dtype in OIP_DTYPES}
    with Triton(module, server) as triton:
        result = triton.infer("assorted", others | {"float32": floats(UNDER)})
        assert_same(result.as_numpy("float32_echo"), floats(UNDER))
        with pytest.raises(InferenceServerException, match=status):
            triton.infer("assorted", others | {"float32": floats(OVER)})


def test_the_native_service(server):
    with server.client() as client:
        reply = client.predict("assorted", Batch({"x": floats(UNDER)}, "float32"))
        assert_same(reply.result["y"], floats(UNDER))
        with pytest.raises(ResourceExhausted):
            client.predict("assorted", Batch({"x": floats(OVER)}, "float32"))
