import os
import shutil
import tarfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from riskassets_tests import awkward
from riskassets_tests.running import riskassets

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real filings, labels and recorded responses, which does not ship."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("../shared is not here")
    return folder


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    """The real corpus, unpacked: `filings/` and `sections/`. RISKASSETS_CORPUS names a copy already unpacked."""
    if unpacked := os.environ.get("RISKASSETS_CORPUS"):
        return Path(unpacked)
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "corpus"  # one for all test processes
    with FileLock(folder.with_suffix(".lock")):
        for name in ("filings", "sections"):
            if not (folder / name).exists():
                with tarfile.open(shared / "corpus" / f"{name}.tar.xz") as archive:
                    archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in ("RISKASSETS_SEC_USER_AGENT", "RISKASSETS_WAREHOUSE", "RISKASSETS_SCHEDULER", "DAGSTER_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.startswith(("RISKASSETS_LLM_", "OPENAI_"))]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def sample_warehouse(tmp_path_factory):
    """The published sample. Do not change it: `warehouse` is a copy."""
    folder = tmp_path_factory.mktemp("sample") / "warehouse"
    assert riskassets("run", "--warehouse", folder).status == 0
    return folder


@pytest.fixture
def warehouse(sample_warehouse, tmp_path):
    return shutil.copytree(sample_warehouse, tmp_path / "warehouse")


@pytest.fixture(scope="session")
def awkward_warehouse(tmp_path_factory):
    """Do not change it."""
    return awkward.build(tmp_path_factory.mktemp("awkward"))
