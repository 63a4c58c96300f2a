"""`riskassets classify`: lines in, JSON lines out, as they come."""

import json
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from io import BufferedIOBase
from typing import Any, BinaryIO

import click
from threadpoolctl import threadpool_limits

from riskassets.errors import UserError
from riskassets.risks.classifier import Classifier
from riskassets.signals.answers import label_article, label_lines, load_trained
from riskassets.steps.workers import cores
from riskassets.store.trained import TrainedModels
from riskassets.store.warehouse import Warehouse

MAX_LINE_BYTES = 10_000_000
FIRST_BYTES, CHUNK_BYTES = 1 << 16, 1 << 20  # a quick first answer, then batches that fill the kernels


def classify(warehouse: Warehouse, file: str, model: str | None, is_article: bool, output: BinaryIO) -> None:
    is_url = file.lower().startswith(("http://", "https://"))
    name = "standard input" if file == "-" else file
    if model and (is_url or is_article):
        from riskassets.signals.articles import fetch_article, read_article

        trained = load_trained(TrainedModels(warehouse.root).folder(model), model)
        text = fetch_article(file) if is_url else read_article(_opened(file), name)
        output.write(_json_lines([label_article(trained, text, by_sentence=model == "sentiment")]))
    elif model:
        source, trained = _opened(file), load_trained(TrainedModels(warehouse.root).folder(model), model)
        for lines in _available_lines(source, name):
            output.write(_json_lines(label_lines(trained, lines)))
            output.flush()
    elif is_url or is_article:
        raise UserError("An article needs --model sentiment or --model risk2vec")
    else:
        _risk_types(warehouse, _opened(file), name, output)


def _opened(file: str) -> Any:
    """Until the command ends."""
    return click.File("rb").convert(file, None, click.get_current_context())


def _json_lines(answers: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join(json.dumps(answer) + "\n" for answer in answers).encode()


def _risk_types(warehouse: Warehouse, source: BufferedIOBase, name: str, output: BinaryIO) -> None:
    calibration = warehouse.calibration()
    classifier = Classifier(calibration)

    def answers(lines: list[str]) -> bytes:
        return _json_lines(classifier(lines))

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
