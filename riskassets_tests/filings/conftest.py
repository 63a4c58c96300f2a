import pytest

from riskassets.filings import Library


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "warehouse")


@pytest.fixture(autouse=True)
def never_the_real_edgar(monkeypatch):
    monkeypatch.delenv("RISKASSETS_SEC_USER_AGENT", raising=False)
