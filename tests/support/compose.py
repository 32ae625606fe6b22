"""compose.yaml as Docker Compose reads it, and its services as local processes."""

import json
import subprocess
from pathlib import Path

from tests.support.containers import Container, new_ports
from tests.support.images import CHECKOUT, host_image


def services(*profiles):
    chosen = [f"--profile={profile}" for profile in profiles]
    command = ["docker-compose", "--file", CHECKOUT / "compose.yaml", *chosen, "config"]
    result = subprocess.run([*command, "--format=json"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout.replace("$$", "$"))["services"]


class Project:
    def __init__(self, machine, images):
        self._machine, self._images = machine, images
        self._services = services("*")
        self._started = {}
        machine.hosts.update({name: new_ports() for name in self._services})

    def up(self, name):
        """After what it depends on, and until it is healthy or, if it is a job, done."""
        if name in self._started:
            return self._started[name]
        service = self._services[name]
        for other in service.get("depends_on", {}):
            self.up(other)
        if "restart" not in service:
            self._started[name] = self.run(name)
            return self._started[name]
        container = self._started[name] = self._create(name).start()
        container.wait_until(lambda: self.is_healthy(name, container))
        return container

    def run(self, name, *command):
        return self._create(name, command).start().finish()

    def is_healthy(self, name, container):
        match self._services[name].get("healthcheck", {}).get("test"):
            case ["CMD", *command]:
                pass
            case ["CMD-SHELL", script]:
                command = ["sh", "-c", script]
            case None:
                command = self._image(name).health_check
        return container.execute(*command).returncode == 0

    def key(self, name):
        return (self._machine.volume(f"{name}-key") / "key").read_text().strip()

    def _image(self, name):
        build = self._services[name].get("build")
        return self._images[build["target"]] if build else host_image()

    def _create(self, name, command=()):
        service, image = self._services[name], self._image(name)
        entrypoint = service["entrypoint"] or image.entrypoint
        command = [*entrypoint, *(command or service["command"] or image.command)]
        mounts = {
            it["target"]: (Path if it["type"] == "bind" else self._machine.volume)(it["source"])
            for it in service["volumes"]
        }
        env = service.get("environment", {})
        return Container(self._machine, image, command, env, mounts, self._machine.hosts[name])
