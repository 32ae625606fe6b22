#!/usr/bin/env python3
"""`probe PORT PATH`, the images' health check: fails unless a GET on loopback answers 200."""

import sys
from http import HTTPStatus
from http.client import HTTPConnection

port, path = sys.argv[1:]
connection = HTTPConnection("127.0.0.1", int(port))
try:
    connection.request("GET", path)
    status = connection.getresponse().status
except OSError as error:
    sys.exit(f"{path}: {error}")
if status != HTTPStatus.OK:
    sys.exit(f"{path}: HTTP {status}")
