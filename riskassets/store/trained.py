"""The classifiers that a user has trained: a folder for each, made current by replacing one small file."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from riskassets.atomic import write_atomically
from riskassets.errors import UserError


class TrainedModels:
    def __init__(self, warehouse_root: Path) -> None:
        self._warehouse, self._root = warehouse_root, warehouse_root / "models"

    def folder(self, name: str) -> Path:
        current = self._root / name / "current"
        if not current.exists():
            raise UserError(f"{self._warehouse} has no {name} model; `riskassets train {name} --data FILE` makes one")
        return current.with_name(current.read_text())

    @contextmanager
    def alone(self, name: str) -> Iterator[None]:
        try:
            lock = FileLock(self._root / f"{name}.lock").acquire(timeout=0)
        except Timeout as error:
            raise UserError(f"Another command is at work on the {name} model of {self._warehouse}") from error
        with lock:
            yield

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """An empty folder, which becomes the model if the block succeeds. The caller is `alone`."""
        draft = self._root / name / uuid.uuid4().hex[:12]
        draft.mkdir(parents=True)
        yield draft
        write_atomically(draft.with_name("current"), draft.name.encode())
        for other in draft.parent.iterdir():
            if other.is_dir() and other != draft:
                shutil.rmtree(other)
