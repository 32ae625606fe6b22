import socket
import socketserver
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_load.compare.links import DIRECT, OFFLINE, Link, parse_link
from zoo_load.compare.photos import spread
from zoo_load.compare.proxy import Proxy
from zooserve.errors import InvalidInput


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(1 << 16):
            self.request.sendall(data)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        with Proxy(server.server_address) as proxy:
            yield proxy
        server.shutdown()


def connect(proxy):
    return socket.create_connection(tuple(proxy.address.split(":")))


def echo(connection, data):
    connection.sendall(data)
    return connection.recv(len(data), socket.MSG_WAITALL)


@pytest.mark.parametrize("link", [Link("far", 200, 1000), Link("narrow", 0, 4)])
def test_bytes_arrive_whole_counted_and_never_early(proxy, link):
    data = bytes(range(250)) * 400
    proxy.switch_to(link)
    with connect(proxy) as connection:
        start = time.monotonic()
        assert echo(connection, data) == data
        assert time.monotonic() - start >= 0.2  # a busy machine can only add to it
    assert proxy.sent_bytes == len(data)


def test_going_offline_cuts_connections_until_it_is_back(proxy):
    with connect(proxy) as old:
        assert echo(old, b"a") == b"a"
        proxy.switch_to(OFFLINE)
        with connect(proxy) as new:
            assert old.recv(1) == new.recv(1) == b""
    proxy.switch_to(DIRECT)
    with connect(proxy) as connection:
        assert echo(connection, b"b") == b"b"


def test_links_are_named_or_given_in_figures():
    assert parse_link("4g") == Link("4G", 60, 10)
    assert parse_link("120:0.5") == Link("custom", 120, 0.5)


@pytest.mark.parametrize(
    "text", ["", "5G", "1", "1:2:3", "-1:5", "10:0", "nan:1", "1:inf", "1e9:1"]
)
def test_other_links_are_refused(text):
    with pytest.raises(InvalidInput, match="link"):
        parse_link(text)


@given(st.integers(0, 300), st.integers(1, 300), st.integers(0, 300))
def test_a_spread_sample_gives_every_stretch_its_share(size, count, stretch):
    sample = spread(range(size), count)
    assert len(set(sample)) == len(sample) == min(size, count)
    due = min(stretch, size) * len(sample) / max(size, 1)
    assert abs(sum(it < stretch for it in sample) - due) <= 1
