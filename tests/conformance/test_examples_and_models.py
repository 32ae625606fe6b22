"""Classify, Regress, MultiInference, metadata and status, through TensorFlow Serving's stubs."""

import base64

import pytest
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.get_model_metadata_pb2 import SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest
from tensorflow_serving.apis.input_pb2 import Input

from tests.support.conformance_models import MISFITS
from tests.support.saved_models import CUSTOM_OP
from tests.support.tf_client import example, model_spec, multi_request, refused

MODEL = "half_plus_two"
TASKS = {"regress_x_to_y2": "regress", "classify_x_to_y": "classify"}


def classes(result):
    return [[(it.label, it.score) for it in row.classes] for row in result.classifications]


def values(result):
    return [it.value for it in result.regressions]


@pytest.mark.parametrize(
    ("model", "signature", "expected"),
    [
        (MODEL, "classify_with_labels", [[("low", 3), ("high", 4)], [("low", 4), ("high", 5)]]),
        (MODEL, "classify_x_to_y", [[("", 3)], [("", 4)]]),
        ("assorted", "only_classes", [[("same", 0)] * 2] * 2),
    ],
)
def test_classify(client, model, signature, expected):
    response = client.on_examples("classify", model, signature)
    assert classes(response.result) == expected
    assert response.model_spec == model_spec(model, signature, 123 if model == MODEL else 1)


def test_regress_takes_a_column_or_a_vector(client):
    response = client.on_examples("regress", MODEL, "regress_x_to_y")
    assert values(response.result) == [3, 4]
    assert response.model_spec == model_spec(MODEL, "regress_x_to_y", 123)
    assert values(client.on_examples("regress", "assorted", "flat_values").result) == [1, 1]


def test_the_context_goes_before_each_example(client):
    context, examples = example(shared=1), [example(x=2), example(x=3)]
    given = Input(example_list_with_context={"context": context, "examples": examples})
    result = client.on_examples("classify", "assorted", "example_as_label", given).result
    assert [base64.urlsafe_b64decode(label) for [(label, _)] in classes(result)] == [
        context.SerializeToString() + it.SerializeToString() for it in examples
    ]


@pytest.mark.parametrize(
    ("method", "signature"),
    [(method, it) for method, names in MISFITS.items() for it in (*names, "pair", "other", "")],
)
def test_a_signature_that_does_not_fit(client, method, signature):
    with refused("INVALID_ARGUMENT"):
        client.on_examples(method, "assorted", signature)


@pytest.mark.parametrize(("signature", "method"), TASKS.items())
def test_no_examples(client, signature, method):
    with refused("INVALID_ARGUMENT", "empty"):
        client.on_examples(method, MODEL, signature, Input())


def test_multi_inference_answers_in_task_order(client):
    request = multi_request(MODEL, TASKS)
    request.tasks[1].model_spec.version.value = 7  # only the first task chooses
    first, second = client.stub.MultiInference(request).results
    assert values(first.regression_result) == [4, 5]
    assert classes(second.classification_result) == [[("", 3)], [("", 4)]]
    assert [first.model_spec, second.model_spec] == [model_spec(MODEL, it, 123) for it in TASKS]


def test_an_op_that_two_tasks_share_runs_once(client):
    after = client.y("count") + 1
    request = multi_request("assorted", {"count_value": "regress", "count_classes": "classify"})
    first, second = client.stub.MultiInference(request).results
    assert values(first.regression_result) == [after] * 2
    assert classes(second.classification_result) == [[("", after)]] * 2
    assert client.y("count") == after


def test_multi_inference_refusals(client):
    mixed, repeated = multi_request(MODEL, TASKS), multi_request(MODEL, TASKS)
    mixed.tasks[1].model_spec.name = "assorted"
    repeated.tasks.append(repeated.tasks[0])
    empty, unknown = multi_request(MODEL, {}), multi_request(MODEL, {"other": "regress"})
    for request in (mixed, repeated, empty, unknown, multi_request(MODEL, TASKS, values=())):
        with refused("INVALID_ARGUMENT"):
            client.stub.MultiInference(request)
    with refused("UNIMPLEMENTED"):
        client.stub.MultiInference(multi_request(MODEL, {"serving_default": "predict"}))


def signatures(response):
    found = SignatureDefMap()
    assert response.metadata["signature_def"].Unpack(found)
    return dict(found.signature_def)


def test_metadata_holds_the_saved_signatures(client, zoo):
    response = client.metadata("linear")
    saved = SavedModel.FromString((zoo / "linear/1/saved_model.pb").read_bytes())
    assert signatures(response) == dict(saved.meta_graphs[0].signature_def)
    assert "__saved_model_init_op" in signatures(response)
    assert response.model_spec == model_spec("linear", version=1)


def test_metadata_describes_raw(client):
    raw = signatures(client.metadata("colours"))["raw"]
    assert (set(raw.inputs), set(raw.outputs)) == ({"image"}, {"label", "probabilities"})


def test_metadata_refusals(client):
    for fields in ((), ("other",), ("signature_def", "other")):
        with refused("INVALID_ARGUMENT"):
            client.metadata("linear", fields)
    with refused("NOT_FOUND"):
        client.metadata("linear", version=2)


@pytest.mark.parametrize("choice", [{}, {"version": 123}, {"label": "ignored"}])
def test_status(client, choice):
    assert client.states(MODEL, **choice) == [(123, "AVAILABLE")]


def test_status_refusals(client):
    with refused("INVALID_ARGUMENT"):
        client.models.GetModelStatus(GetModelStatusRequest())
    for model, choice in (("nobody", {}), (MODEL, {"version": 1})):
        with refused("NOT_FOUND"):
            client.status(model, **choice)


def test_a_missing_custom_op_is_named(client):
    [entry] = client.status("custom")
    assert entry.status.error_code and CUSTOM_OP in entry.status.error_message
    with refused("NOT_FOUND", CUSTOM_OP):
        client.predict("custom", {"x": [[1.0, 2.0]]})


def test_a_server_that_follows_a_zoo_takes_no_config(client):
    with refused("FAILED_PRECONDITION", "tf-serving"):
        client.reload("model_config_list {}")
