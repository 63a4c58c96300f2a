"""`riskassets classify`: lines in, JSON lines out, as they come."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from io import BufferedIOBase
from typing import BinaryIO

from threadpoolctl import threadpool_limits

from riskassets.errors import UserError
from riskassets.risks.classifier import Classifier
from riskassets.steps.workers import cores
from riskassets.store.warehouse import Warehouse

MAX_LINE_BYTES = 10_000_000
FIRST_BYTES, CHUNK_BYTES = 1 << 16, 1 << 20  # a quick first answer, then batches that fill the kernels


def classify(warehouse: Warehouse, source: BufferedIOBase, name: str, output: BinaryIO) -> None:
    calibration = warehouse.calibration()
    classifier = Classifier(calibration, calibration.model)

    def answers(lines: list[str]) -> bytes:
        return "".join(json.dumps(answer) + "\n" for answer in classifier(lines)).encode()

    # The model's kernels release the GIL, so threads fill the cores. A user's own model has its own threads.
    threads = 1 if calibration.model.name else cores()
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        for lines in _available_lines(source, name):
            parts = [lines[len(lines) * i // threads : len(lines) * (i + 1) // threads] for i in range(threads)]
            output.writelines(pool.map(answers, filter(None, parts)))
            output.flush()


def _available_lines(source: BufferedIOBase, name: str) -> Iterator[list[str]]:
    """Never waits for more input while a whole line is unanswered."""
    rest, size, read = b"", FIRST_BYTES, 0
    while (chunk := source.read1(size)) or rest:
        if not chunk and not read:
            rest = rest.removesuffix(b"\r").replace(b"\r", b"\n")  # with no line feed at all, lines end as on old Macs
        *whole, rest = (rest + (chunk or b"\n")).split(b"\n")
        if len(rest) > MAX_LINE_BYTES:
            raise UserError(
                f"{name}, line {read + len(whole) + 1}: longer than the limit of {MAX_LINE_BYTES // 10**6} MB"
            )
        lines = []
        for read, line in enumerate(whole, read + 1):  # noqa: B020
            try:
                lines.append(line.decode("utf-8-sig").removesuffix("\r"))
            except UnicodeDecodeError as error:
                yield lines
                raise UserError(f"{name}, line {read}: not UTF-8 text; save the file as UTF-8") from error
        yield lines
        size = CHUNK_BYTES
