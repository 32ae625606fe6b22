"""A small request that stands for a huge job is refused clearly, before the memory is spent."""

import gzip
import io
import re
import socket
import struct
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import grpc
import numpy as np
import pytest
from PIL import Image

from tests.support import calls
from tests.support.calls import COLUMN, NATIVE, OIP, PREDICTION
from tests.support.servers import PATIENCE, serve
from zoo_gateway.validation import check_tensors
from zooserve import limits
from zooserve.descriptors import message_class
from zooserve.errors import ResourceExhausted
from zooserve.tensors import Signature, TensorSpec

MEBIBYTE = 1 << 20
# Room for a few copies of the largest message that is read before it is refused.
MEMORY_CAP = 4 * limits.MAX_MESSAGE_BYTES
UPLOAD, PREDICT = "/v1/models/colours:upload", "/v1/models/salary:predict"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")


@pytest.fixture(scope="module")
def target(zoo, tmp_path_factory):
    folder = calls.salary_zoo_with(
        tmp_path_factory.mktemp("limited"), zoo, "half_plus_two", "colours"
    )
    with serve(folder, "--edge") as server:
        yield server.wait_until_ready()


@pytest.fixture
def server(target):
    """Fails the test if the server's memory grows past the cap at any moment of it."""
    process = Path(f"/proc/{target.process.pid}")

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) * 1024

    (process / "clear_refs").write_text("5")  # resets the peak
    before = peak()
    yield target
    assert peak() - before < MEMORY_CAP
    assert "Traceback" not in target.output


def rpc(server, method, request, **options):
    with grpc.insecure_channel(server.address) as channel:
        return " ".join(calls.call(channel, method, request, **options))


def post(server, path, **content):
    response = server.http.post(path, **content)
    return f"{response.status_code} {response.text}"


def png_claiming(width, height):
    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "PNG")
    data = file.getvalue()
    chunk = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + chunk + zlib.crc32(chunk).to_bytes(4) + data[33:]


def test_a_gzip_body(server):
    squeezer = zlib.compressobj(1, wbits=zlib.MAX_WBITS | 16)
    body = b"".join(squeezer.compress(bytes(MEBIBYTE)) for _ in range(400)) + squeezer.flush()
    said = post(server, PREDICT, content=body, headers={"Content-Encoding": "gzip"})
    assert re.match(r"413 .*limit of 67108864 bytes", said)


def test_a_gzip_grpc_message(server):
    said = rpc(
        server, f"{NATIVE}/Predict", bytes(300 * MEBIBYTE), compression=grpc.Compression.Gzip
    )
    assert re.match(r"RESOURCE_EXHAUSTED .*(larger than max|exceeds|too large)", said), said


@pytest.mark.parametrize(
    ("dtype", "rows", "complaint"),
    [
        ("DT_DOUBLE", 2**33, "would pass the limit of 67108864 bytes"),
        ("DT_DOUBLE", limits.MAX_ROWS + 1, "rows are too many at once: the limit is 1,000,000"),
        ("DT_STRING", limits.MAX_STRINGS + 1, "strings, and the limit is 4,000,000"),
    ],
)
def test_a_shape_that_a_few_bytes_fill(server, dtype, rows, complaint):
    request = calls.predict_calls("salary")[f"{PREDICTION}/Predict"]
    request["inputs"][COLUMN] = {"dtype": dtype, "tensor_shape": {"dim": [{"size": rows}]}}
    assert complaint in rpc(server, f"{PREDICTION}/Predict", request)


def test_millions_of_tiny_strings(server):
    count = 10_000_000
    given = {"name": COLUMN, "datatype": "BYTES", "shape": [count]}
    request = message_class("inference.ModelInferRequest")(model_name="salary", inputs=[given])
    request.raw_input_contents.append(b"\x02\0\0\x0055" * count)
    said = rpc(server, f"{OIP}/ModelInfer", request.SerializeToString())
    assert "10,000,000 strings, and the limit is" in said


@pytest.mark.parametrize(("field", "what"), [(b"\x2a\0", "inputs"), (b"\x32\0", "outputs")])
def test_a_million_empty_entries(server, field, what):
    said = rpc(server, f"{OIP}/ModelInfer", b"\x0a\x06salary" + field * 1_000_000)
    assert f"1,000,000 {what}, and the limit is 100,000" in said


def test_examples(server):
    body = b'{"signature_name": "regress_x_to_y", "examples": [%b{}]}' % (b"{}," * limits.MAX_ROWS)
    said = post(server, "/v1/models/half_plus_two:regress", content=body)
    assert re.match(r"429 .*1,000,001 rows are too many", said)


def test_an_image_is_judged_by_its_header(server):
    said = post(server, UPLOAD, content=png_claiming(30_000, 30_000))
    assert re.match(r"400 .*30000x30000 pixels, over the limit of 70 megapixels", said)


def test_so_are_all_the_images_of_a_call(server):
    said = post(server, UPLOAD, files=[("file", png_claiming(8000, 8000))] * 100)
    assert re.match(r"429 .*100 images pass the limit of 4,000 megapixels", said)


def test_a_50_megapixel_photo_passes(server):
    file = io.BytesIO()
    Image.linear_gradient("L").resize((8160, 6144), Image.NEAREST).save(file, "JPEG")
    assert post(server, UPLOAD, content=file.getvalue()).startswith("200")


def test_the_parts_of_a_form(server):
    part = b'--b\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Encoding": "gzip"}
    said = post(
        server, UPLOAD, content=gzip.compress(part * 500_000 + b"--b--", 1), headers=headers
    )
    assert re.match(r"429 .*more parts than the limit of 20,000", said)


def test_json_nesting(server):
    said = post(server, PREDICT, content=b'{"inputs": ' + b"[" * MEBIBYTE)
    assert re.match(r"400 .*nested past the limit of 1024", said)


def test_headers(server):
    for size, status in ((limits.MAX_HEADER_BYTES - 1000, 200), (limits.MAX_HEADER_BYTES, 431)):
        assert server.http.get("/healthz", headers={"Cookie": "a" * size}).status_code == status


@pytest.mark.parametrize(
    "start",
    [
        b"GET /",
        b"GET / HTTP/1.1\r\nCookie: ",
        b"POST /v2/repository/index HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nTrailer: ",
    ],
)
def test_a_header_without_end(server, start):
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), PATIENCE) as link:
        with pytest.raises(ConnectionError):
            link.sendall(start + b"a" * 64 * MEBIBYTE)
        with suppress(ConnectionResetError):
            assert link.recv(12) == b"HTTP/1.1 431"


def test_a_reply_far_larger_than_its_request():
    embedding = Signature(
        {"id": TensorSpec("int32", (-1,))}, {"vector": TensorSpec("float32", (-1, 1024))}
    )
    assert check_tensors(embedding, {"id": np.zeros(262_144, "int32")}, False)
    with pytest.raises(ResourceExhausted, match="send at most 262,144 at once"):
        check_tensors(embedding, {"id": np.zeros(262_145, "int32")}, False)
