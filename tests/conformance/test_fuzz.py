"""Valid requests, damaged at random with a fixed seed. None may be the server's fault.

`ZOOSERVE_FUZZ_ROUNDS` makes the run longer.
"""

import base64
import gzip
import io
import json
import os
import random
import socket

import grpc
import numpy as np
import pytest
from google.protobuf import message_factory
from PIL import Image

from tests.support import calls
from tests.support.calls import COLUMN, NATIVE, OIP, PREDICTION
from tests.support.servers import PATIENCE, serve

ROUNDS = int(os.environ.get("ZOOSERVE_FUZZ_ROUNDS", "60"))
SERVER_FAULT = "the server failed"
NUMBERS = [0, 1, -1, 2, 255, 2**16, 2**31 - 1, -(2**31), 2**32, 2**63 - 1, 2**64, 10**400]
FLOATS = [0.5, 1e39, 1e308, float("nan"), float("-inf")]
TEXTS = ["", "raw", "\0", "é" * 300, "../..", "1e999", "%s{}", "FP16", "BYTES", "string", "bool"]
VALUES = [*NUMBERS, *FLOATS, *TEXTS, "\ud800", None, True, [], [[]], {}, {"b64": "="}, {"": []}]
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")


@pytest.fixture(scope="module")
def target(zoo, tmp_path_factory):
    folder = calls.salary_zoo_with(
        tmp_path_factory.mktemp("fuzzed"), zoo, "linear", "half_plus_two", "colours"
    )
    with serve(folder, "--edge") as server:
        yield server.wait_until_ready()


@pytest.fixture
def server(target):
    seen = len(target.output)
    yield target
    assert "Traceback" not in target.output[seen:], target.output[seen:]
    assert target.http.get("/readyz").status_code == 200


def picture(kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(np.arange(768).astype("uint8").reshape(16, 16, 3)).save(file, kind)
    return file.getvalue()


def b64(data):
    return base64.b64encode(data).decode()


def damage_bytes(chance, data):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(data) + 1)
        piece = data[start : start + chance.choice((1, 1, 1, 4, 16))]
        other = chance.choice((b"", piece * 2, b"\xff" * len(piece), chance.randbytes(len(piece))))
        data[start : start + len(piece)] = other
    return bytes(data)


def damage_json(chance, value):
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.15:
        return chance.choice([*VALUES, [value], [value, value]])
    changed = value.copy()
    place = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del changed[place]
    else:
        changed[place] = damage_json(chance, value[place])
    return changed


def damage_message(chance, message):
    """Set one field, at any depth, whether or not it was set before."""
    present = [field for field, _ in message.ListFields()]
    fields = present if present and chance.random() < 0.7 else list(message.DESCRIPTOR.fields)
    if not fields:
        return
    field = chance.choice(fields)
    held = getattr(message, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        if field.message_type.fields_by_name["value"].message_type:
            damage_message(chance, held[chance.choice([*sorted(held) * 4, "classification"])])
    elif field.message_type and field.is_repeated:
        damage_message(chance, held[0] if held and chance.random() < 0.8 else held.add())
    elif field.message_type:
        damage_message(chance, held)
    else:
        values = [*NUMBERS, *range(24), *FLOATS, *TEXTS, b"", chance.randbytes(8)]
        for value in chance.sample(values, len(values)):
            try:
                if field.is_repeated:
                    held.append(value)
                else:
                    setattr(message, field.name, value)
                break
            except (TypeError, ValueError, OverflowError):
                continue


def rpc_seeds():
    image, two = b64(picture()), b64(bytes(8))
    strings = {"dtype": "DT_STRING", "tensor_shape": {"dim": [{"size": 1}]}}
    tensors = {"inputs": {"x": {"dtype": "float32", "shape": [1, 2], "content": two}}}
    seeds = [*calls.predict_calls("salary").items(), *calls.admin_calls("absent").items()]
    for method, signature in (("Classify", "classify_x_to_y"), ("Regress", "regress_x_to_y")):
        request = calls.predict_calls("half_plus_two")[f"{PREDICTION}/{method}"]
        request["model_spec"]["signature_name"] = signature
        seeds.append((f"{PREDICTION}/{method}", request))
    return [
        *seeds,
        (f"{NATIVE}/Predict", {"model": "colours", "image": image}),
        (f"{NATIVE}/Predict", {"model": "linear", "tensors": tensors}),
        (
            f"{PREDICTION}/Predict",
            {
                "model_spec": {"name": "salary", "signature_name": "raw"},
                "inputs": {COLUMN: strings | {"tensor_content": b64(b"\x035.5")}},
            },
        ),
        (
            f"{OIP}/ModelInfer",
            {
                "model_name": "salary",
                "inputs": [{"name": COLUMN, "datatype": "BYTES", "shape": [1]}],
                "raw_input_contents": [b64(b"\x03\0\0\x005.5")],
            },
        ),
    ]


def rest_seeds():
    image = b64(picture())
    examples = {"context": {"y": "a"}, "examples": [{"x": 1.0}]}
    given = {"name": "x", "datatype": "FP32", "shape": [1, 2], "data": [1, 2]}
    top = {"name": "y", "parameters": {"classification": 1, "binary_data": True}}
    return [
        ("/v1/models/salary:predict", {"signature_name": "raw", "instances": [{COLUMN: 5}]}),
        ("/v1/models/linear:predict", {"inputs": {"x": [[1, 2]]}}),
        ("/v1/models/colours:predict", {"signature_name": "raw", "instances": [{"b64": image}]}),
        ("/v1/models/half_plus_two:classify", examples | {"signature_name": "classify_x_to_y"}),
        ("/v1/models/half_plus_two:regress", examples | {"signature_name": "regress_x_to_y"}),
        ("/v2/models/linear/infer", {"id": "a", "inputs": [given], "outputs": [top]}),
        ("/v2/repository/index", {"ready": True}),
        ("/zoo/v1/models/salary:predict", {"version": 1, "row": {COLUMN: 5}}),
        ("/zoo/v1/models/salary:explain", {"row": {COLUMN: 5}}),
        ("/zoo/v1/models/colours:explain", {"image": image}),
        ("/zoo/v1/models/linear:predict", {"tensors": {"inputs": {"x": [[1, 2]]}}}),
        ("/zoo/v1/models/salary:promote", {"version": 1, "label": "stable"}),
    ]


def test_grpc(server):
    chance = random.Random(1)
    with grpc.insecure_channel(
        server.address, [("grpc.max_receive_message_length", -1)]
    ) as channel:
        for method, fields in rpc_seeds():
            valid = calls.encode(method, fields)
            kind = message_factory.GetMessageClass(calls.describe(method).input_type)
            for _ in range(ROUNDS):
                message = kind.FromString(valid)
                for _ in range(chance.randint(1, 3)):
                    damage_message(chance, message)
                for data in (message.SerializeToString(), damage_bytes(chance, valid)):
                    status, text = calls.call(channel, method, data)
                    assert status not in ("INTERNAL", "UNKNOWN"), (method, data, text)
                    assert SERVER_FAULT not in text, (method, data)


def post(server, path, body, headers=None):
    response = server.http.post(path, content=body, headers=headers)
    assert response.status_code in (200, 400, 404, 413, 429, 501), (path, body, response.text)
    return response.status_code


@pytest.mark.parametrize(("path", "valid"), rest_seeds(), ids=[path for path, _ in rest_seeds()])
def test_json(server, path, valid):
    chance, body = random.Random(path), json.dumps(valid).encode()
    assert post(server, path, body) == 200
    for _ in range(ROUNDS):
        post(server, path, json.dumps(damage_json(chance, valid)))
        post(server, path, damage_bytes(chance, body))


@pytest.mark.parametrize("kind", FORMATS)
def test_images(server, kind):
    chance, valid = random.Random(kind), picture(kind)
    assert post(server, "/v1/models/colours:upload", valid) == 200
    for _ in range(ROUNDS):
        post(server, "/v1/models/colours:upload", damage_bytes(chance, valid[:200]) + valid[200:])


def framed_seeds():
    part = (
        b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.png"\r\n\r\n%b\r\n--b--'
    )
    sized = {"shape": [1], "parameters": {"binary_data_size": 5}}
    head = json.dumps({"inputs": [{"name": COLUMN, "datatype": "BYTES"} | sized]}).encode()
    return [
        (
            "/v1/models/colours:upload",
            b"Content-Type: multipart/form-data; boundary=b",
            part % picture(),
        ),
        (
            "/v2/models/salary/versions/1/infer",
            b"Inference-Header-Content-Length: %d" % len(head),
            head + b"\x01\0\0\x005",
        ),
        (
            "/v1/models/linear/versions/1:predict",
            b"Content-Encoding: gzip",
            gzip.compress(b'{"inputs": [[1, 2]]}', mtime=0),
        ),
    ]


@pytest.mark.parametrize(("path", "header", "body"), framed_seeds(), ids=["form", "binary", "gzip"])
def test_paths_headers_and_framing(server, path, header, body):
    def status(target, header, body):
        head = b"POST %b HTTP/1.1\r\nContent-Length: %d\r\n%b" % (target, len(body), header)
        with socket.create_connection(("127.0.0.1", server.http.base_url.port), PATIENCE) as link:
            link.sendall(b"%b\r\n\r\n%b" % (head, body))
            return int(link.recv(12)[9:])

    chance, valid = random.Random(path), [path.encode(), header, body]
    assert status(*valid) == 200
    for _ in range(ROUNDS):
        for place, part in enumerate(valid):
            damaged = [*valid[:place], damage_bytes(chance, part), *valid[place + 1 :]]
            assert status(*damaged) < 500, damaged
