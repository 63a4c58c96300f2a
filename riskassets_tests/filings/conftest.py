import pytest

from riskassets.filings import Library


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "warehouse")
