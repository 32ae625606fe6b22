"""A DNS server on loopback that answers as a headless Service's would."""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager

_HEADER = struct.Struct("!2s5H")
_RECORD = struct.Struct("!3HIH4s")
_ANSWER_FLAGS, _NAME_AS_ASKED, _TYPE_A, _INTERNET = 0x8580, 0xC00C, 1, 1


@contextmanager
def name_server(addresses):
    """Yields its own address. Any name has the IPv4 `addresses` that the list holds by then."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, sender = self.request
            name_end = query.index(0, _HEADER.size) + 1
            wants_ipv4 = int.from_bytes(query[name_end : name_end + 2]) == _TYPE_A
            records = [
                _RECORD.pack(_NAME_AS_ASKED, _TYPE_A, _INTERNET, 0, 4, socket.inet_aton(it))
                for it in (addresses if wants_ipv4 else ())
            ]
            header = _HEADER.pack(query[:2], _ANSWER_FLAGS, 1, len(records), 0, 0)
            question = query[_HEADER.size : name_end + 4]
            sender.sendto(b"".join([header, question, *records]), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield "{}:{}".format(*server.server_address)
        finally:
            server.shutdown()
