"""A mutating admission webhook on loopback, for the objects of one scenario's namespace."""

import ssl
import threading
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from podtruth.history.records import Subject
from podtruth.history.selectors import Json, dig
from podtruth.kube.manifest.editing import stock
from podtruth.kube.resources import RESOURCES
from podtruth.providers.embedded.pki import Authority, Credential
from podtruth.providers.embedded.ports import LOOPBACK
from podtruth.providers.terms import LackingError
from podtruth.scenario.stage import Stage

_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
_REPLICA_SETS = RESOURCES["ReplicaSet"]


@contextmanager
def replica_sets_mutated(stage: Stage, labels: Mapping[str, str]) -> Iterator[None]:
    if stage.cluster.provider != "embedded":
        raise LackingError("only an embedded API server can reach a webhook on loopback")
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(dir=stage.cluster.state_dir))
        credential = Authority(Path(folder), "webhook-ca").issue("webhook", serves=True)
        server = stack.enter_context(_Server(credential, labels))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)

        stage.act("mutate", Subject("Namespace", stage.namespace), spec=dict(labels))
        wanted = _configuration(stage.namespace, server.server_port, credential)
        stored = stage.ledger.create(stage.api, _CONFIGURATIONS, wanted)["metadata"]
        stack.callback(stage.api.delete, f"{_CONFIGURATIONS}/{stored['name']}", stored["uid"])
        stage.wait(lambda: _in_force(stage, labels), "the webhook to be in force")
        yield


def _in_force(stage: Stage, labels: Mapping[str, str]) -> bool:
    """The API server learns of a webhook through a cache. A dry run shows when it has."""
    path = _REPLICA_SETS.path(stage.namespace)
    answer = stage.api.request("POST", path, stock("replicaset.yaml"), query={"dryRun": "All"})
    return bool(labels.items() <= dig(answer, "spec", "template", "metadata", "labels").items())


def _configuration(namespace: str, port: int, credential: Credential) -> Json:
    rule = {
        "operations": ["CREATE"],
        "apiGroups": [_REPLICA_SETS.group],
        "apiVersions": ["v1"],
        "resources": [_REPLICA_SETS.plural],
    }
    webhook = {
        "name": "labels.podtruth.dev",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Ignore",  # so that it holds nobody up once its server has gone
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [rule],
        "clientConfig": {
            "url": f"https://{LOOPBACK}:{port}/",
            "caBundle": b64encode(credential.authority.read_bytes()).decode(),
        },
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": namespace},
        "webhooks": [webhook],
    }


class _Server(ThreadingHTTPServer):
    def __init__(self, credential: Credential, labels: Mapping[str, str]) -> None:
        super().__init__((LOOPBACK, 0), _Review)
        self.labels = dict(labels)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(credential.certificate, credential.key)
        self.socket = context.wrap_socket(
            self.socket, server_side=True, do_handshake_on_connect=False
        )


class _Review(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        review = msgspec.json.decode(sent)
        request = review.pop("request")
        own = dig(request, "object", "spec", "template", "metadata", "labels") or {}
        change = {
            "op": "add",
            "path": "/spec/template/metadata/labels",
            "value": own | self.server.labels,
        }
        review["response"] = {
            "uid": request["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": b64encode(msgspec.json.encode([change])).decode(),
        }
        answer = msgspec.json.encode(review)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_: object) -> None:
        """By default each request is printed."""
