"""A real S3 server on loopback, with made-up credentials."""

import json
import os
import shutil
import subprocess
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from obstore.store import S3Store

from tests.support.servers import eventually, free_port

OWNER = {"AWS_ACCESS_KEY_ID": "owner-id", "AWS_SECRET_ACCESS_KEY": "owner-secret"}
READER = {"AWS_ACCESS_KEY_ID": "reader-id", "AWS_SECRET_ACCESS_KEY": "reader-secret"}
BUCKET = "models"

_READ_ONLY = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Allow",
            "Action": ["s3:GetObject", "s3:ListBucket"],
            "Resource": ["arn:aws:s3:::*"],
        }
    ],
}


class S3Server:
    """MinIO, with its console, update check and reporting switched off."""

    def __init__(self, folder):
        self._program = shutil.which("minio")
        assert self._program, "these tests need MinIO: run them with `make test-all`"
        self._folder = folder
        self._address = f"127.0.0.1:{free_port()}"
        self.endpoint = f"http://{self._address}"
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "MINIO_ROOT_USER": OWNER["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": OWNER["AWS_SECRET_ACCESS_KEY"],
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MC_HOST_test": f"http://{':'.join(OWNER.values())}@{self._address}",
        }

    def start(self):
        self.process = subprocess.Popen(
            [self._program, "server", "--quiet", "--address", self._address, self._folder / "data"],
            env=self._environment,
        )
        eventually(self._is_ready, "MinIO")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def furnish(self):
        policy = self._folder / "policy.json"
        policy.write_text(json.dumps(_READ_ONLY))
        self._manage("mb", f"test/{BUCKET}")
        self._manage("admin", "user", "add", "test", *READER.values())
        self._manage("admin", "policy", "create", "test", "read", policy)
        self._manage("admin", "policy", "attach", "test", "read", "--user", "reader-id")

    def add_folder(self, url):
        """The empty object, with a final slash, that a console's "create folder" makes."""
        self._manage("mb", url.replace("s3://", "test/") + "/")

    def _manage(self, *arguments):
        client = Path(self._program).with_name("mc")
        subprocess.run([client, "--quiet", *arguments], env=self._environment, check=True)

    def _is_ready(self):
        assert self.process.poll() is None, "MinIO ended"
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.endpoint}/minio/health/cluster", trust_env=False).is_success
        return False


@contextmanager
def s3_server(folder):
    """While it lasts, the environment names this server and no real account."""
    server = S3Server(folder)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        settings = OWNER | {"AWS_ENDPOINT_URL": server.endpoint, "NO_PROXY": "127.0.0.1"}
        for name, value in settings.items():
            patch.setenv(name, value)
        try:
            server.start()
            server.furnish()
            yield server
        finally:
            server.kill()


def new_zoo_url():
    return f"s3://{BUCKET}/team/{uuid.uuid4().hex}"


def by_hand(url):
    """The objects under `url`, as any other S3 tool sees them."""
    return S3Store.from_url(url, client_options={"allow_http": True})
