"""Installs the last commit outside the checkout, from a wheel and from a git URL, with pip and with uv.

usage: installs.py [WAY ...] [--torch REQUIREMENT]

Each install must pull no torch or CUDA, run the sample and open the Dagster UI. With --torch, such as the URL of a
CPU build, every extra is then installed beside the others. It needs git and uv.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from serving import assets_in_ui, free_port, running

CHECKOUT = Path(__file__).parents[1]
WAYS = ("uv-wheel", "pip-git", "pip-wheel", "uv-git")


def output(*command: object, folder: Path) -> str:
    return subprocess.check_output([str(part) for part in command], cwd=folder, text=True)


def built_wheel(clone: Path) -> Path:
    output("uv", "build", "--quiet", folder=clone)  # by way of the source distribution
    [wheel] = clone.glob("dist/*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    tracked = set(output("git", "ls-files", "riskassets", folder=clone).splitlines())
    assert packed == tracked, packed ^ tracked
    print(f"The wheel has the package's {len(packed)} files and no other, in {wheel.stat().st_size / 1e6:.0f} MB")
    return wheel


def install(installer: str, requirement: str, folder: Path) -> None:
    folder.mkdir()
    if installer == "uv":
        output("uv", "venv", "--quiet", "--python", sys.executable, folder=folder)
        output("uv", "pip", "install", "--quiet", requirement, folder=folder)
    else:
        output(sys.executable, "-m", "venv", ".venv", folder=folder)
        output(".venv/bin/pip", "install", "--quiet", "--no-compile", requirement, folder=folder)
    assert not re.search(r"(?im)^(torch|nvidia|cuda|triton)", output("uv", "pip", "freeze", "--quiet", folder=folder))


def use(folder: Path) -> str:
    programs, port, home = folder / ".venv/bin", free_port(), folder / "dagster"
    assert "Read 18 of 20 filings" in output(programs / "riskassets", "run", folder=folder)
    home.mkdir()
    (home / "dagster.yaml").write_text(output(programs / "riskassets", "dagster-config", folder=folder))
    with running(
        [programs / "dagster-webserver", "-m", "riskassets.definitions", "-p", port],
        folder,
        {"DAGSTER_HOME": str(home)},
    ):
        return f"the sample ran, and the UI shows {assets_in_ui(port)} assets"


def add_every_extra(clone: Path, wheel: Path, torch: str, folder: Path) -> None:
    extras = tomllib.loads((clone / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    output("uv", "pip", "install", "--quiet", torch, f"{wheel}[{','.join(extras)}]", folder=folder)
    output("uv", "pip", "check", "--quiet", folder=folder)
    assert not re.search(r"(?im)^(nvidia|cuda)", output("uv", "pip", "freeze", "--quiet", folder=folder))
    print(f"These install together: {', '.join(extras)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ways", nargs="*", metavar="WAY", default=WAYS, help=", ".join(WAYS))
    parser.add_argument("--torch")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        output("git", "clone", "--quiet", CHECKOUT, clone := scratch / "clone", folder=scratch)
        sources = {"wheel": built_wheel(clone), "git": f"git+{clone.as_uri()}"}
        for way in args.ways:
            installer, source = way.split("-")
            install(installer, str(sources[source]), scratch / way)
            print(f"{way}: no torch or CUDA; {use(scratch / way)}", flush=True)
        if args.torch:
            add_every_extra(clone, sources["wheel"], args.torch, scratch / args.ways[0])
