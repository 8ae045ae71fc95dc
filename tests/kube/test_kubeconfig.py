"""The same files go to the real kubectl and to podtruth, which must connect alike."""

import json
import os
import ssl
import subprocess
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import yaml
from rich.console import Console

from podtruth.errors import PodtruthError
from podtruth.kube import kubeconfig
from podtruth.kube.client import Api
from podtruth.kube.resources import path_of
from podtruth.providers.binaries.packages import install
from tests.commands import podtruth
from tests.kube.relays import PROTOCOLS, relay

REVIEW = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
WHO = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
EXEC = "client.authentication.k8s.io/v1"
REFUSED = "refused"


@pytest.fixture(scope="module")
def world(embedded):
    visited = set()
    with ExitStack() as stack:
        api = stack.enter_context(Api(embedded.kubeconfig))
        port = int(api.server.rpartition(":")[2])
        ports = {name: stack.enter_context(relay(name, port, visited)) for name in PROTOCOLS}
        tokens = {}
        for name in ("ann", "bob"):
            api.create(path_of("ServiceAccount", "default"), {"metadata": {"name": name}})
            made = api.create(path_of("ServiceAccount", "default", name, "token"), {"spec": {}})
            tokens[name] = made["status"]["token"]
        own = json.loads(kubeconfig.as_kubeconfig(api.target, "default"))
        kubectl = (
            install("kubernetes-client", embedded.version, Console(stderr=True)).bin_dir / "kubectl"
        )
        yield SimpleNamespace(
            visited=visited,
            ports=ports,
            kubectl=kubectl,
            admin=own["users"][0]["user"],
            authority=api.tls.get_ca_certs(binary_form=True)[0],
            trust={k: v for k, v in own["clusters"][0]["cluster"].items() if k != "server"},
            **tokens,
        )


def config(w, at="a", user=None, name="one", current=True, **cluster):
    cluster = {key.replace("_", "-"): value for key, value in cluster.items()}
    trust = (
        {} if {"certificate-authority", "insecure-skip-tls-verify"} & cluster.keys() else w.trust
    )
    server = {"server": f"https://127.0.0.1:{w.ports[at]}"} | trust | cluster
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name if current is True else current,
        "clusters": [{"name": name, "cluster": server}],
        "users": [{"name": name, "user": {"token": w.ann} if user is None else user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }


def bob(w, **more):
    return config(w, "b", {"token": w.bob}, **more)


def plugin(command="./bin/plugin", **more):
    return {"exec": {"apiVersion": EXEC, "command": command, "interactiveMode": "Never"} | more}


def by(w, proxy):
    return f"{'socks5' if proxy == 'socks' else proxy}://127.0.0.1:{w.ports[proxy]}"


# Each row gives the files of KUBECONFIG, and whether kubectl can connect with them.
TABLE = {
    "a token": (True, lambda w: [config(w)]),
    "a client certificate": (True, lambda w: [config(w, user=w.admin)]),
    "the first current-context wins": (True, lambda w: [config(w), bob(w, name="two")]),
    "the first of one name wins": (True, lambda w: [bob(w), config(w)]),
    "an empty current-context gives way": (
        True,
        lambda w: [config(w, current=""), bob(w, name="two")],
    ),
    "a context from a later file": (True, lambda w: [config(w, current="two"), bob(w, name="two")]),
    "empty and missing files": (True, lambda w: [b"", None, b"# nothing\n", bob(w)]),
    "null lists": (True, lambda w: [{"clusters": None, "users": None}, bob(w)]),
    "as": (True, lambda w: [config(w, user=w.admin | {"as": "eve"})]),
    "as, with all": (
        True,
        lambda w: [
            config(
                w,
                user=w.admin
                | {
                    "as": "zoë",
                    "as-uid": "7",
                    "as-groups": ["x", "y, z"],
                    "as-user-extra": {"a.b/c": ["1", "2"]},
                },
            )
        ],
    ),
    "as-groups alone": (False, lambda w: [config(w, user=w.admin | {"as-groups": ["x"]})]),
    "a tokenFile that ends in a newline": (
        True,
        lambda w: [config(w, user={"tokenFile": "token"})],
    ),
    "a token and a tokenFile": (
        True,
        lambda w: [config(w, user={"tokenFile": "token", "token": w.ann})],
    ),
    "a missing tokenFile": (False, lambda w: [config(w, user={"tokenFile": "absent"})]),
    "a token with a newline in it": (False, lambda w: [config(w, user={"token": f"{w.ann}\nx"})]),
    "a token and a password": (
        False,
        lambda w: [config(w, user={"token": w.ann, "username": "u", "password": w.bob})],
    ),
    "a plugin beside the file": (True, lambda w: [config(w, user=plugin())]),
    "a token and a plugin": (True, lambda w: [config(w, user=plugin() | {"token": w.ann})]),
    "a missing plugin": (False, lambda w: [config(w, user=plugin("no-such-plugin"))]),
    "a plugin that says nothing": (False, lambda w: [config(w, user=plugin("true"))]),
    "a removed auth-provider": (
        False,
        lambda w: [config(w, user={"auth-provider": {"name": "gcp"}})],
    ),
    "no current-context": (False, lambda w: [config(w, current="")]),
    "an unknown context": (False, lambda w: [config(w, current="two")]),
    "JSON indented with tabs": (True, lambda w: [json.dumps(config(w), indent="\t").encode()]),
    "UTF-16": (True, lambda w: [yaml.safe_dump(config(w)).encode("utf-16")]),
    "CRLF and a byte-order mark": (
        True,
        lambda w: [yaml.safe_dump(config(w), line_break="\r\n").encode("utf-8-sig")],
    ),
    "broken YAML": (False, lambda w: [f"users: *{w.ann.replace('.', '')}".encode()]),
    "deep nesting": (False, lambda w: [b"clusters: " + b"[" * 20_000]),
    "an authority beside the file": (True, lambda w: [config(w, certificate_authority="ca.pem")]),
    "no authority": (False, lambda w: [config(w, insecure_skip_tls_verify=False)]),
    "insecure": (True, lambda w: [config(w, insecure_skip_tls_verify=True)]),
    "insecure, with an authority": (
        False,
        lambda w: [config(w, insecure_skip_tls_verify=True, certificate_authority="ca.pem")],
    ),
    "a server with no scheme": (False, lambda w: [config(w, server=f"127.0.0.1:{w.ports['b']}")]),
    "another tls-server-name": (False, lambda w: [config(w, tls_server_name="other.test")]),
    "an http proxy": (True, lambda w: [config(w, proxy_url=by(w, "http"))]),
    "a socks5 proxy": (True, lambda w: [config(w, proxy_url=by(w, "socks"))]),
    "an ftp proxy": (False, lambda w: [config(w, proxy_url="ftp://127.0.0.1:1")]),
}


def written(w, folder, files):
    folder = folder / "configs"
    (folder / "bin").mkdir(parents=True)
    (folder / "token").write_text(f"{w.bob}\n")
    (folder / "ca.pem").write_text(ssl.DER_cert_to_PEM_cert(w.authority))
    soon = (datetime.now(UTC) + timedelta(seconds=120)).strftime("%Y-%m-%dT%H:%M:%SZ")
    status = {"token": w.bob, "expirationTimestamp": soon}
    answer = json.dumps({"apiVersion": EXEC, "kind": "ExecCredential", "status": status})
    (folder / "bin/plugin").write_text(f"#!/bin/sh\necho >>'{folder}/runs'\necho '{answer}'\n")
    (folder / "bin/plugin").chmod(0o755)
    for index, content in enumerate(files):
        if content is not None:
            data = content if isinstance(content, bytes) else yaml.safe_dump(content).encode()
            (folder / str(index)).write_bytes(data)
    return os.pathsep.join(str(folder / str(index)) for index in range(len(files)))


@pytest.mark.parametrize("row", TABLE)
def test_podtruth_connects_as_kubectl_does(world, tmp_path, row):
    connects, files = TABLE[row]
    paths = written(world, tmp_path, files(world))

    def outcome(review):
        who = review and review["status"]["userInfo"]
        where = set(world.visited)
        world.visited.clear()
        return (who, where) if who else REFUSED

    world.visited.clear()
    # With nothing to go by, kubectl would try a default address.
    env = {"KUBECONFIG": paths, "HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    env["KUBERNETES_MASTER"] = f"http://127.0.0.1:{world.ports['a']}"
    command = [world.kubectl, "create", "--raw", REVIEW, "-f-"]
    done = subprocess.run(command, input=json.dumps(WHO), env=env, capture_output=True, text=True)
    theirs = outcome(None if done.returncode else json.loads(done.stdout))
    assert (theirs != REFUSED) is connects, done.stderr
    try:
        with Api(paths) as api:
            ours = outcome(api.create(REVIEW, WHO))
    except PodtruthError as error:
        ours, said = REFUSED, str(error)
        assert "\n" not in said
        assert not [
            part
            for token in (world.ann, world.bob)
            for part in token.split(".")
            if part[:30] in said
        ]
    assert ours == theirs


def test_a_plugin_runs_again_only_when_its_token_expires(world, tmp_path, time_machine):
    with Api(written(world, tmp_path, [config(world, user=plugin())])) as api:
        for _ in range(5):
            api.get("/version")
        assert (tmp_path / "configs/runs").read_text() == "\n"
        time.sleep(1)
        time_machine.move_to(time.time() + 200)
        api.get("/version")
    assert (tmp_path / "configs/runs").read_text() == "\n\n"


def test_an_unverified_server_is_warned_of_once(world, tmp_path):
    path = written(
        world, tmp_path, [config(world, user=world.admin, insecure_skip_tls_verify=True)]
    )
    done = podtruth("watch", "-n", "default", "--kubeconfig", path, "--for=1s", cwd=tmp_path)
    assert done.stderr.lower().count("insecure") == 1


def test_inside_a_pod_a_watch_uses_its_service_account(world, tmp_path, monkeypatch):
    written(world, tmp_path, [])
    monkeypatch.setattr(kubeconfig, "SERVICE_TOKEN_FILENAME", str(tmp_path / "configs/token"))
    monkeypatch.setattr(kubeconfig, "SERVICE_CERT_FILENAME", str(tmp_path / "configs/ca.pem"))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(world.ports["a"]))
    with Api(kubeconfig.target_to_read(None, None)) as api:
        assert api.create(REVIEW, WHO)["status"]["userInfo"]["username"].endswith(":bob")
