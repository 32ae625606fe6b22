import socket

import pytest

from zoo_gateway.ports import require_vacant
from zooserve.errors import FailedPrecondition


def test_a_socket_in_use_is_refused_and_one_left_behind_is_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    require_vacant("grpc")
    with (
        socket.create_server("grpc", family=socket.AF_UNIX),
        pytest.raises(FailedPrecondition, match="another server"),
    ):
        require_vacant("grpc")
    require_vacant("grpc")
