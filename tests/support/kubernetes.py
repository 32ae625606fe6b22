"""A real Kubernetes API server on loopback. With no kubelet, it admits pods but runs none."""

import json
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
import trustme

from tests.support.servers import eventually, free_port


def kubectl(*arguments, objects=()):
    items = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)})
    return subprocess.run(["kubectl", *arguments], input=items, capture_output=True, text=True)


def succeeds(result):
    """Its output. A warning counts as a failure, since Pod Security gives one for a Deployment."""
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@contextmanager
def api_server(folder):
    """While it lasts, kubectl and helm know this server and no other."""
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token, authority = free_port(), secrets.token_hex(), trustme.CA()
    identity, users = folder / "server.pem", folder / "users.csv"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(identity)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    users.write_text(f"{token},tester,1,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "authority.pem"}
    config = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "config").write_text(json.dumps(config))
    (folder / "config").chmod(0o600)
    etcd = [
        "etcd",
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    server = [
        "kube-apiserver",
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--tls-cert-file={identity}",
        f"--tls-private-key-file={identity}",
        f"--token-auth-file={users}",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--service-account-issuer=test",
        f"--service-account-key-file={identity}",
        f"--service-account-signing-key-file={identity}",
    ]
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", str(folder / "config"))
        patch.setenv("KUBECACHEDIR", str(folder / "cache"))
        patch.setenv("NO_PROXY", "127.0.0.1")
        log = stack.enter_context((folder / "log").open("w"))
        for command in (etcd, server):
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.kill)

        def is_ready():
            assert process.poll() is None, (folder / "log").read_text()
            paths = ("/readyz", "/api/v1/namespaces/default")
            return all(kubectl("get", f"--raw={it}").returncode == 0 for it in paths)

        eventually(is_ready, "the API server")
        yield
