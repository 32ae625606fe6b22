"""Locust's web UI, from which a person starts and stops the runs."""

import sys
from collections.abc import Callable

import flask
import gevent
from gevent.pywsgi import WSGIServer
from locust.argument_parser import get_parser
from locust.stats import stats_history

from zoo_load.plan import Listener
from zoo_load.swarm.crew import bind
from zoo_load.swarm.director import Director
from zoo_load.tallies import Measurement
from zooserve.errors import ZooserveError


def serve_ui(
    director: Director,
    listener: Listener,
    say: Callable[[str], None],
    on_run: Callable[[Measurement], None],
) -> None:
    """Until interrupted."""
    runner, plan = director.runner, director.job.plan
    environment = runner.environment
    users = str(plan.users * len(director.job.cohorts))
    del sys.argv[1:]  # the UI would read them as Locust's own options
    parser = get_parser(default_config_files=[])
    environment.parsed_options = parser.parse_args(["--users", users, "--spawn-rate", users])

    def report(**_: object) -> None:
        try:
            if director.is_measuring:
                on_run(director.end())
        except (ZooserveError, OSError) as error:
            say(f"Error: {error}")

    def keep_the_address() -> flask.Response | None:
        """The models were described by this server, and the key is for no other."""
        if flask.request.form.get("host", plan.address) == plan.address:
            return None
        refusal = f"This test calls {plan.address}. For another server, restart it with --address."
        return flask.jsonify(success=False, message=refusal, host=plan.address)

    events = environment.events
    events.test_start.add_listener(lambda **_: director.begin(plan.rate))  # type: ignore[no-untyped-call]
    events.test_stopping.add_listener(report)  # type: ignore[no-untyped-call]
    ui = environment.create_web_ui(listener.host, listener.port, delayed_start=True)
    assert ui.app
    ui.app.before_request(keep_the_address)
    server = WSGIServer(bind(listener), ui.app, log=None)
    server.start()
    gevent.spawn(stats_history, runner)
    say(f"Locust's web UI is at http://{listener.host}:{server.server_port}. Ctrl-C ends it.")
    try:
        server.serve_forever()
    except KeyboardInterrupt:
        runner.stop()
