"""Version folders that come, go and break under a running server."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tests.support.conformance_models import stalling_path, write_warmup
from tests.support.servers import PATIENCE, eventually
from tests.support.stand_in import answer, model_config, place, standing_in, wait_for_states
from tests.support.tf_client import predict_request, refused
from zooserve.errors import FailedPrecondition
from zooserve.tfserving.warmup import read_warmup


def predict_log(**inputs):
    return PredictionLog(predict_log={"request": predict_request("", inputs)})


def test_which_entries_are_versions(base, built):
    nanoseconds = 1_800_000_000_000_000_000
    for name in ("tmp", "2.bak", str(1 << 63), f"0{nanoseconds}"):
        place(built / "double", base / name)
    place(built / "triple", base / str(nanoseconds))
    with standing_in(f"--model_base_path={base}") as (server, client):
        assert answer(client) == (nanoseconds, 3)
        assert server.http.get(f"/v1/models/default/versions/{nanoseconds}").status_code == 200


def test_a_swap_and_a_rollback_fail_no_call(base, built):
    stop = threading.Event()

    def keep_calling(client):
        answers = set()
        while not stop.wait(0.002):
            answers.add(answer(client))
        return answers

    with standing_in(f"--model_base_path={base}") as (_, client), ThreadPoolExecutor() as threads:
        calling = threads.submit(keep_calling, client)
        try:
            place(built / "triple", base / "2")
            wait_for_states(client, (2, "AVAILABLE"), (1, "END"))
            assert answer(client) == (2, 3)
            with refused("NOT_FOUND", "Specific(default, 1)"):
                answer(client, version=1)
            shutil.rmtree(base / "2")
            wait_for_states(client, (2, "END"), (1, "AVAILABLE"))
            assert answer(client) == (1, 2)
        finally:
            stop.set()
        assert calling.result() == {(1, 2), (2, 3)}

        shutil.rmtree(base / "1")
        wait_for_states(client, (2, "END"), (1, "END"))
        with refused("NOT_FOUND"):
            answer(client)


@pytest.mark.slow
def test_a_running_call_outlasts_its_version(base, built, tmp_path):
    place(built / "assorted", base / "2")
    flags = (f"--model_base_path={base}", "--enable_model_warmup=false")
    with standing_in(*flags) as (_, client), stalling_path(tmp_path) as path:
        assert client.predict("default", {}, "count")["y"] == 0
        request = predict_request("default", {"path": path}, "write_file")
        call = client.stub.Predict.future(request, PATIENCE)
        place(built / "triple", base / "3")
        wait_for_states(client, (3, "AVAILABLE"), (2, "UNLOADING"))
        assert Path(path).read_text() == "written"
        assert call.result().model_spec.version.value == 2


def test_a_half_copied_version_serves_once_it_is_whole(base, built):
    with standing_in(f"--model_base_path={base}") as (_, client):
        shutil.copytree(built / "triple/variables", base / "2/variables")
        wait_for_states(client, (2, "END"), (1, "AVAILABLE"))
        assert "saved_model.pb" in client.status("default", version=2)[0].status.error_message
        assert answer(client) == (1, 2)
        shutil.copytree(built / "triple", base / "2", dirs_exist_ok=True)
        wait_for_states(client, (2, "AVAILABLE"), (1, "END"))
        assert answer(client) == (2, 3)


def test_a_version_rewritten_in_place_is_loaded_again(base, built):
    with standing_in(f"--model_base_path={base}") as (_, client):
        assert answer(client) == (1, 2)
        shutil.copytree(built / "triple", base / "1", dirs_exist_ok=True)
        eventually(lambda: answer(client) == (1, 3))


def test_a_vanished_folder_unloads_nothing_and_holds_up_nothing(base, built, write):
    other = shutil.copytree(base, base.with_name("other"))
    config = write("models.config", model_config(("default", base), ("other", other)))
    with standing_in(f"--model_config_file={config}") as (_, client):
        other.rename(other.with_name("gone"))
        place(built / "triple", base / "2")
        wait_for_states(client, (2, "AVAILABLE"), (1, "END"))
        assert answer(client, "other") == (1, 2)


def test_the_start_falls_back_past_versions_that_fail_their_warm_up(base, built):
    for number in ("2", "3"):
        place(built / "triple", base / number)
    write_warmup(base / "2", predict_log(other=[1.0]))
    corrupt = write_warmup(base / "3", predict_log(x=[[1.0, 2.0]]))
    corrupt.write_bytes(corrupt.read_bytes()[:-1])
    with standing_in(f"--model_base_path={base}") as (_, client):
        assert answer(client) == (1, 2)
        newest, middle, _ = (it.status.error_message for it in client.status("default"))
        assert "damaged" in newest and "unknown input 'other'" in middle
    with standing_in(f"--model_base_path={base}", "--enable_model_warmup=false") as (_, client):
        assert answer(client) == (3, 3)


def test_a_warm_up_file_holds_at_most_a_thousand_records(tmp_path):
    write_warmup(tmp_path, *[predict_log(x=1.0)] * 1000)
    assert len(read_warmup(tmp_path)) == 1000
    write_warmup(tmp_path, *[predict_log(x=1.0)] * 1001)
    with pytest.raises(FailedPrecondition, match="1001 records"):
        read_warmup(tmp_path)


def test_damage_anywhere_in_a_warm_up_file_is_found(tmp_path):
    file = write_warmup(tmp_path, predict_log(x=1.0))
    good = file.read_bytes()
    for offset in range(1, len(good)):
        for bad in (good[:offset], good[:offset] + bytes([good[offset] ^ 1]) + good[offset + 1 :]):
            file.write_bytes(bad)
            with pytest.raises(FailedPrecondition, match="damaged"):
                read_warmup(tmp_path)
