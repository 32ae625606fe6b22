"""An imported MobileNetV3-Large through TensorFlow Serving's Predict, compiled and not."""

from functools import partial

import numpy as np

from peers import contenders
from peers.dialects import GRPC_CONNECTIONS, TF_SERVING_METHOD, tf_serving_request
from peers.exports import zoo_of
from peers.load import http2
from peers.load.generator import Pace, Question, Target
from peers.results import Key
from peers.session import Session
from peers.workloads import MARK, low_bits
from zoo_runtime.predictor import Predictor
from zooserve.tensors import DEFAULT_SIGNATURE
from zooserve.tfserving import messages
from zooserve.tfserving.tensors import decode_tensor

PART = "imported"
_MODEL = "mobilenet"
_CASES = {"compiled": (), "--no-compile": ("--no-compile",)}


def run(session: Session) -> None:
    wire = partial(http2.Unary, TF_SERVING_METHOD, {})
    for name in session.turns(["edge"]):
        for case, options in _CASES.items():
            start = contenders.zooserve(*contenders.OURS[name], *options, zoo=zoo_of(_MODEL).root)
            with session.attempt(PART, name, case), start as server:
                ports = server.ports["mnist"][contenders.GRPC]
                target = Target(ports, wire, GRPC_CONNECTIONS, [_question()])
                session.record(Key(PART, name, case), server.measure(target, Pace(session.seconds)))


def estimate(session: Session) -> float:
    return len(session.turns(["edge"])) * len(_CASES) * (session.seconds + 5)


def _question() -> Question:
    predictor = Predictor.open(zoo_of(_MODEL).version(_MODEL))
    [name] = predictor.manifest.signatures[DEFAULT_SIGNATURE].signature.inputs
    photo = np.random.default_rng(0).random((1, 224, 224, 3), dtype=np.float32) * 255
    photo[0, 0, 0, :1] = np.frombuffer(low_bits(MARK), np.float32)
    [(output, expected)] = predictor.run({name: photo}).items()

    def is_right(reply: bytes) -> bool:
        found = decode_tensor(messages.PredictResponse.FromString(reply).outputs[output])
        return bool(np.allclose(found, expected, atol=1e-4))

    request = http2.message(tf_serving_request(_MODEL, name, photo))
    return Question(request.split(low_bits(MARK), 1), low_bits, is_right)
