"""A warehouse's calibrations: the current one, the one before it, and the draft that is being made."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from riskassets.atomic import write_atomically
from riskassets.errors import UserError
from riskassets.risks.calibration import Calibration, load_calibration, shipped_calibration
from riskassets.risks.verdicts import USED_SCHEMA
from riskassets.store.snapshots import content_key, is_intact, read_parquet, write_parquet


@dataclass(frozen=True)
class State:
    """A calibration with all that it was made from."""

    version: str | None = None  # None for the shipped calibration
    tables: dict[str, str] = field(default_factory=dict)  # the content key of each asset's table
    replaces: bool = False  # whether the user's types stand in the place of the shipped ones
    merges: dict[str, str] = field(default_factory=dict)  # from a type to the one that it is merged into
    embedding_model: str | None = None
    probe: list[int] = field(default_factory=list)


class Calibrations:
    """The assets add to the draft, and the last makes it current in one rename: a run that stops changes nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.report, self.merge_proposals = folder / "report.html", folder / "merges.csv"
        self._states, self._draft = folder / "states.json", folder / "draft.json"

    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock")

    @contextmanager
    def drafting(self) -> Iterator[None]:
        """One command at a time, and none leaves a draft behind."""
        try:
            lock = self.lock().acquire(timeout=0)
        except Timeout as error:
            raise UserError(f"Another `riskassets calibrate` is at work on {self.folder.parent}") from error
        with lock:
            try:
                yield
            finally:
                self.discard_draft()

    def states(self) -> list[State]:
        """The current one, then the previous one if there is one."""
        if not self._states.exists():
            return [State()]
        return [State(**state) for state in json.loads(self._states.read_bytes())]

    def current(self) -> Calibration:
        version = self.states()[0].version
        return load_calibration(self.path(version)) if version else shipped_calibration()

    def needs_relearning(self) -> bool:
        """Whether the current one is of a model that has since been replaced, or is damaged. Its inputs still hold."""
        if (version := self.states()[0].version) is None:
            return False
        if not (is_intact(self.path(version)) and is_intact(self._verdicts_path(version))):
            return True
        return set(self.current().table["model"]) != {self.current().model.version}

    def path(self, version: str) -> Path:
        return self.folder / "versions" / f"{version}.parquet"

    def verdicts(self, calibration: Calibration) -> pl.DataFrame:
        """Those that it was learned and verified with."""
        path = self._verdicts_path(calibration.version)
        return read_parquet(path) if path.exists() else pl.DataFrame(schema=USED_SCHEMA)

    def keep(self, calibration: Calibration) -> Path:
        """Counts name their calibration by version, so each one that was used stays."""
        if not is_intact(path := self.path(calibration.version)):
            write_parquet(calibration.table, path)
        return path

    def draft(self) -> State:
        return State(**json.loads(self._draft.read_bytes())) if self._draft.exists() else self.states()[0]

    def table(self, state: State, name: str, schema: dict) -> pl.DataFrame:
        key = state.tables.get(name)
        return read_parquet(self._table_path(key)) if key else pl.DataFrame(schema=schema)

    def save_draft(self, state: State, name: str, table: pl.DataFrame) -> str:
        """Makes `state`, with this table, the draft. Returns the table's key."""
        key = content_key(name, table.write_ndjson())
        if not self._table_path(key).exists():
            write_parquet(table, self._table_path(key))
        write_atomically(self._draft, json.dumps(asdict(replace(state, tables=state.tables | {name: key}))).encode())
        return key

    def adopt(self, calibration: Calibration, verdicts: pl.DataFrame, in_place: bool = False) -> None:
        """Makes the draft current, with its calibration and the verdicts behind that. `in_place` keeps the previous."""
        self.keep(calibration)
        is_shipped = calibration.version == shipped_calibration().version
        if not is_shipped:
            write_parquet(verdicts, self._verdicts_path(calibration.version))
        new, states = replace(self.draft(), version=None if is_shipped else calibration.version), self.states()
        # A run that changes no count must not cost the way back.
        self._write([new, *(states[1:] if in_place or new.version == states[0].version else states[:1])])

    def restore(self) -> None:
        """The current and the previous calibration change places."""
        if len(states := self.states()) < 2:
            raise UserError(f"{self.folder.parent} has no previous calibration to restore")
        self._write(states[::-1])

    def discard_draft(self) -> None:
        self._draft.unlink(missing_ok=True)
        named = {key for state in self.states() for key in state.tables.values()}
        for path in self.folder.glob("inputs/*"):
            if path.stem not in named:
                path.unlink()

    def _write(self, states: list[State]) -> None:
        write_atomically(self._states, json.dumps([asdict(state) for state in states]).encode())
        self.discard_draft()

    def _verdicts_path(self, version: str) -> Path:
        return self.folder / "versions" / f"{version}.verdicts.parquet"

    def _table_path(self, key: str) -> Path:
        return self.folder / "inputs" / f"{key}.parquet"
