"""Times Item 1A extraction against edgartools and doc2dict, on the same filings in the same run.

usage: python benchmarks/extraction.py FOLDER --peer-python PYTHON [--sample N]

FOLDER has a manifest.csv of HTML filings; PYTHON has edgartools and doc2dict installed. Each reader runs in a process
of its own, one after the other. Times are CPU seconds, without imports, reading files or a first warm-up filing. Ours
include splitting sentences; the peers' do not. PDFs are left out: refusing them at once would flatter us.
"""

import argparse
import csv
import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

Reader = Callable[[bytes], str]


def riskassets() -> Reader:
    from riskassets.sections import extract_section, split_sentences

    def read(document: bytes) -> str:
        paragraphs = extract_section(document, "filing").paragraphs
        return " ".join(sentence for paragraph in paragraphs for sentence in split_sentences(paragraph.text))

    return read


def doc2dict() -> Reader:
    from doc2dict import flatten_dict, get_title, html2dict
    from doc2dict.mapping_dicts.sec_html_mapping_dicts import dict_10k_html

    def read(document: bytes) -> str:
        tree = html2dict(document.decode("utf-8", "replace"), mapping_dict=dict_10k_html)
        items = get_title(tree, title="item1a", title_class="item")
        return max((flatten_dict(node, format="text") for _, node in items), key=len, default="")

    return read


def edgartools() -> Reader:
    from edgar.company_reports import TenK

    def read(document: bytes) -> str:
        html = document.decode("utf-8", "replace")
        unknown = dict.fromkeys(["accession_number", "accession_no", "company", "filing_date"], "")
        return TenK(SimpleNamespace(form="10-K", html=lambda: html, cik=0, **unknown)).risk_factors or ""

    return read


READERS = {reader.__name__: reader for reader in (riskassets, doc2dict, edgartools)}


def measure(name: str, paths: list[str]) -> tuple[float, list[str]]:
    read, seconds, texts = READERS[name](), [], []
    for path in [paths[0], *paths]:
        document, text = Path(path).read_bytes(), ""
        start = time.process_time()
        with suppress(Exception):  # a reader that breaks has found nothing
            text = read(document)
        seconds.append(time.process_time() - start)
        texts.append(text)
    return sum(seconds[1:]), texts[1:]


def agree(ours: str, theirs: str) -> bool:
    """Both find no section, or they share 97% of their four-word sequences, both ways."""
    if not ours:
        return len(theirs) < 1000
    first, second = (
        set(zip(words, words[1:], words[2:], words[3:], strict=False))
        for words in (re.findall("[a-z]+", text.lower()) for text in (ours, theirs))
    )
    return len(first & second) >= 0.97 * max(len(first), len(second))


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"%PDF"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--sample", type=int, default=40, help="how many filings, drawn with a fixed seed")
    args = parser.parse_args()
    with (args.folder / "manifest.csv").open(encoding="utf-8") as manifest:
        paths = [str(path) for row in csv.DictReader(manifest) if not is_pdf(path := args.folder / row["path"])]
    paths = random.Random(0).sample(paths, min(args.sample, len(paths)))
    results = {}
    for name in READERS:
        command = [sys.executable if name == "riskassets" else args.peer_python, __file__, "--measure", name]
        output = subprocess.run(command, input=json.dumps(paths), stdout=subprocess.PIPE, text=True, check=True).stdout
        results[name] = json.loads(output.splitlines()[-1])
    our_seconds, our_texts = results["riskassets"]
    print(f"{len(paths)} filings\n{'':12}{'ms a filing':>12}{'times ours':>12}{'same section':>14}")
    for name, (seconds, texts) in results.items():
        same = sum(map(agree, our_texts, texts))
        print(f"{name:12}{1000 * seconds / len(paths):12.1f}{seconds / our_seconds:12.1f}{same:14}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(sys.argv[2], json.load(sys.stdin))))
    else:
        main()
