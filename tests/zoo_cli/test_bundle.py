import shutil

import pytest

from tests.support import photos
from tests.support.bundles import add_version, salary_zoo
from tests.support.servers import eventually, serve, zooserve
from zoo_store.zoo import Zoo
from zooserve import Image, Row, TextPair

FIVE_YEARS = Row({"YearsExperience": 5})


def bundle(zoo, out, *models):
    result = zooserve("bundle", *models, "--zoo", zoo, "--out", out)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_server_follows_its_bundle_as_it_is_updated(tmp_path, backend_options):
    zoo, out = salary_zoo(tmp_path / "zoo"), tmp_path / "device"
    assert "salary:1" in bundle(zoo, out)
    with serve(out, "--no-cache", *backend_options) as server:
        client = server.wait_until_ready().client()
        assert client.predict("salary", FIVE_YEARS).result == pytest.approx(72_519.56)
        add_version(zoo)
        bundle(zoo, out)
        eventually(lambda: client.predict("salary", FIVE_YEARS).version == 2)
        bundle(zoo, out, "salary:1")
        eventually(lambda: client.predict("salary", FIVE_YEARS).version == 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent", "--out", "{}/out"], "no model 'absent'"),
        (["salary:7", "--out", "{}/out"], "no version 7"),
        (["--out", "s3://bucket/out"], "a folder on this machine"),
        (["--out", "{}/zoo/salary/1/saved_model.pb"], "is a file"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, cause):
    zoo = salary_zoo(tmp_path / "zoo")
    result = zooserve("bundle", "--zoo", zoo, *(it.format(tmp_path) for it in arguments))
    assert result.returncode != 0
    assert cause in result.stderr.splitlines()[-1]


@pytest.mark.slow
def test_plain_saved_models_are_compiled_or_refused(tmp_path):
    from tests.support import saved_models

    zoo = tmp_path / "zoo"
    saved_models.asserting(zoo / "strict/1")
    shutil.copytree(salary_zoo(tmp_path / "own").version("salary").path, zoo / "plain/1")
    shutil.rmtree(zoo / "plain/1/assets.extra")
    refused = zooserve("bundle", "--zoo", zoo, "--out", tmp_path / "out")
    assert refused.returncode == 1
    assert "strict:1" in refused.stderr and "assertions" in refused.stderr
    bundle(zoo, tmp_path / "out", "plain")
    with serve(tmp_path / "out", "--edge") as server:
        http = server.wait_until_ready().http
        assert http.post("/v1/models/plain:predict", content='{"instances": [[1]]}').is_success
        reply = http.post("/v1/models/plain:predict", content='{"instances": [[NaN]]}')
        assert (reply.status_code, "compiled copy" in reply.text) == (400, True)
        assert not server.descendants()


@pytest.mark.slow
def test_the_bundled_starters_answer_and_describe_themselves_as_the_zoo_does(starter_zoo, tmp_path):
    photo = Image(photos.encode(photos.quadrants(), "JPEG"))
    items = {"salary": FIVE_YEARS, "text-similarity": TextPair("one", "two")}

    def said_by(zoo):
        with serve(zoo, "--edge") as server:
            client = server.wait_until_ready().client()
            return [
                (
                    repr(client.predict(model, items.get(model, photo)).result),
                    server.http.get(f"/v1/models/{model}/metadata").raise_for_status().json(),
                    server.http.get(f"/v2/models/{model}").raise_for_status().json(),
                )
                for model in Zoo(starter_zoo).models()
            ]

    bundle(starter_zoo, tmp_path / "out")
    assert said_by(tmp_path / "out") == said_by(starter_zoo)
