"""Finding the documents in a local folder, and what their manifests and paths say of them."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from riskassets.errors import UserError
from riskassets.filings.details import Details, find_accession, parse_cik, plain_form, plain_ticker
from riskassets.filings.manifest import MANIFEST_NAME, read_manifest
from riskassets.filings.submission import is_whole

DOCUMENT_SUFFIXES = (".htm", ".html", ".xhtml", ".txt", ".pdf")  # a PDF is not read, but nor is it passed over
_DOWNLOADER_PATH = re.compile(r"/sec-edgar-filings/([^/]+)/([^/]+)/[\d-]{20}/[^/]+$")


@dataclass(slots=True)
class File:
    path: str  # text, as a Path for each of 100,000 files would cost more than the whole scan
    stated: list[Details] = field(default_factory=list)  # one for each registrant in the manifest
    mistake: str | None = None

    def state(self) -> str | None:
        """Changes whenever the file does. None when there is no such file."""
        try:
            found = os.stat(self.path)  # noqa: PTH116
        except (OSError, ValueError):
            return None
        return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}" if stat.S_ISREG(found.st_mode) else None

    def told_by_path(self) -> Details:
        path = self.path.replace(os.sep, "/")
        accession = find_accession("/".join(path.split("/")[-2:]))
        if downloaded := _DOWNLOADER_PATH.search(path):
            cik = parse_cik(downloaded[1])
            tickers = () if cik else (plain_ticker(downloaded[1]),)
            return Details(cik=cik, tickers=tickers, accession=accession, form=plain_form(downloaded[2]))
        return Details(accession=accession)


def list_files(folder: Path, warehouse: Path) -> list[File]:
    """Every document at any depth, and every file that a manifest names, whether or not it is there."""
    files: dict[str, File] = {}
    manifests = []
    for directory, names in _walk(folder, str(warehouse)):
        for name in names:
            path = f"{directory}{os.sep}{name}"
            if name.lower() == MANIFEST_NAME:
                manifests.append(Path(path))
            elif name.lower().endswith(DOCUMENT_SUFFIXES):
                files[path] = File(path)
    by_loose_path = {_loose(path): path for path in files} if manifests else {}
    for manifest in manifests:
        _apply(manifest, files, by_loose_path, inside=os.path.join(folder, ""))  # noqa: PTH118
    return [file for path, file in sorted(files.items()) if file.stated or not _repeats_submission(path, files)]


def _walk(folder: Path, warehouse: str) -> Iterator[tuple[str, list[str]]]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}")

    seen = set()
    for directory, inner, names in os.walk(folder, onerror=refuse, followlinks=True):
        identity = Path(directory).stat()[1:3]
        if identity in seen or (directory == warehouse and directory != str(folder)):  # links can form a loop
            inner.clear()
            continue
        seen.add(identity)
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX", "lost+found")))
        yield directory.rstrip(os.sep), [name for name in names if not name.startswith((".", "~$"))]


def _apply(manifest: Path, files: dict[str, File], by_loose_path: dict[str, str], inside: str) -> None:
    directory = str(manifest.parent)
    for entry in read_manifest(manifest):
        where = f"{manifest}, line {entry.line}"
        path = os.path.normpath(os.path.join(directory, entry.path))  # noqa: PTH118
        if path not in files:
            path = by_loose_path.get(_loose(path)) or _through_links(path, inside)
        if not entry.path or not path.startswith(inside):
            files[where] = File(where, mistake=f"the path {entry.path!r} names no file inside the folder")
            continue
        file = files.setdefault(path, File(path))
        if entry.mistake:
            file.mistake = f"{entry.mistake} ({where})"
        elif entry.details not in file.stated:
            if any(other.cik == entry.details.cik for other in file.stated):
                file.mistake = f"it is listed twice, with different details ({where})"
            file.stated.append(entry.details)


def _through_links(path: str, inside: str) -> str:
    """A full path may reach the folder by way of a link."""
    return path if path.startswith(inside) else os.path.realpath(path)


def _loose(path: str) -> str:
    """Windows and macOS do not tell these spellings apart, so nor do manifests made there."""
    return unicodedata.normalize("NFC", path).casefold()


def _repeats_submission(path: str, files: dict[str, File]) -> bool:
    """sec-edgar-downloader saves the primary document beside the full submission that holds it."""
    directory, found, _ = path.rpartition(f"{os.sep}primary-document.")
    submission = f"{directory}{os.sep}full-submission.txt"
    return bool(found) and submission in files and _is_whole(Path(submission))


def _is_whole(submission: Path) -> bool:
    try:
        with submission.open("rb") as file:
            return is_whole(file)
    except OSError:
        return False
