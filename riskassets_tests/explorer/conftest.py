import pytest

from riskassets_tests.explorer.serving import exploring


@pytest.fixture(scope="session")
def sample_site(sample_warehouse):
    with exploring(sample_warehouse) as address:
        yield address
