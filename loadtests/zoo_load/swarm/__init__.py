"""The part that runs under Locust, which patches the whole process: import it before the rest."""

import locust  # noqa: F401
from grpc.experimental import gevent as grpc_gevent

grpc_gevent.init_gevent()
