"""The plugin's side of hashicorp/go-plugin and of simulator.proto."""

from __future__ import annotations

import os
import queue
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import resources
from typing import Any
from urllib.parse import quote

import grpc
from google.protobuf import descriptor_pb2, message_factory

from ._model import Model

PACKAGE = "emucal.simulator.v1"
# HealthCheckResponse{status: SERVING}, which spares a dependency.
SERVING = b"\x08\x01"


def _messages() -> dict[str, Any]:
    # Unlike generated code, descriptors suit every version of protobuf.
    compiled = resources.files(__package__).joinpath("simulator.binpb").read_bytes()
    classes = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(compiled).file)
    return {name.removeprefix(PACKAGE + "."): message for name, message in classes.items()}


def serve(model: Model) -> None:
    """Answer emucal until it lets go. The model runs on the calling thread."""
    messages = _messages()
    requests: queue.SimpleQueue[tuple[Any, Future[bytes]] | None] = queue.SimpleQueue()

    def describe(_request: bytes, _context: Any) -> Any:
        # Only a run tells which of the declared names are curves.
        return messages["Description"](
            parameters=model.parameters, observables=model.observables, curves=model.observables
        ).SerializeToString()

    def run(request: bytes, _context: Any) -> bytes:
        reply: Future[bytes] = Future()
        requests.put((messages["RunRequest"].FromString(request), reply))
        return reply.result()

    def shut_down(_request: bytes, _context: Any) -> bytes:
        requests.put(None)
        return b""

    services: dict[str, dict[str, Any]] = {
        PACKAGE + ".Simulator": {"Describe": describe, "Run": run},
        "grpc.health.v1.Health": {"Check": lambda _request, _context: SERVING},
        "plugin.GRPCController": {"Shutdown": shut_down},
    }
    server = grpc.server(ThreadPoolExecutor(max_workers=2))
    for service, methods in services.items():
        handlers = {name: grpc.unary_unary_rpc_method_handler(method) for name, method in methods.items()}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])
    socket = os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "plugin")
    server.add_insecure_port("unix:" + quote(socket))
    server.start()
    os.write(1, f"\n1|1|unix|{socket}|grpc\n".encode())

    for request, reply in iter(requests.get, None):
        fields = model.run(request.parameters, request.seed)
        sys.stdout.flush()  # so that what the run printed is in the run's log
        sys.stderr.flush()
        reply.set_result(messages["RunReply"](**fields).SerializeToString())
    server.stop(grace=1).wait()
