"""Running Dagster's servers on loopback, for the benchmarks that need them."""

import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import requests

PATIENCE = 900  # seconds


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(command: list[Any], folder: Path, environment: dict[str, str]) -> Iterator[None]:
    with (folder / f"{Path(command[0]).name}.log").open("w") as log:
        process = psutil.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | environment, stdout=log, stderr=log
        )
        try:
            yield
        finally:
            family = [process, *process.children(recursive=True)]
            process.send_signal(signal.SIGTERM)
            for survivor in psutil.wait_procs(family, timeout=30)[1]:
                with suppress(psutil.NoSuchProcess):
                    survivor.kill()


def graphql(port: int, query: str) -> Any:
    answer = requests.post(f"http://127.0.0.1:{port}/graphql", json={"query": query}, timeout=PATIENCE).json()
    assert "errors" not in answer, answer
    return answer["data"]


def until(what: str, condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if found := condition():
                return found
        time.sleep(3)
    raise TimeoutError(what)


def assets_in_ui(port: int) -> int:
    assets = until("the UI's assets", lambda: graphql(port, "{ assetNodes { id } }")["assetNodes"])
    assert "<html" in requests.get(f"http://127.0.0.1:{port}/", timeout=PATIENCE).text
    return len(assets)
