"""Every release opens the warehouses of earlier ones. Never remake a file in formats/: add one for a new format.

format-1 holds the made-up sample's 2024, counted by a model that no release ships. It was calibrated for one more
type, china_tariffs, from the made-up verdicts of commands/test_calibrate.py.
"""

import tarfile
from pathlib import Path

import pytest

from riskassets.errors import UserError
from riskassets.explorer.published import Published
from riskassets.store.warehouse import FORMAT, Warehouse
from riskassets_tests.running import counts, query, riskassets

ARCHIVES = sorted(Path(__file__).with_name("formats").glob("*.tar.xz"))
VERDICTS = "select risk_type, text, verdict, given_by from verdicts order by all"


def test_this_format_has_a_fixture():
    assert f"format-{FORMAT}.tar.xz" in [archive.name for archive in ARCHIVES]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_an_older_warehouse_is_served_and_one_command_rebuilds_it(archive, tmp_path, sample_warehouse):
    with tarfile.open(archive) as files:
        files.extractall(old := tmp_path / "w", filter="data")
    opened, verdicts = Warehouse(old), query(old, VERDICTS)
    way_back = opened.calibrations.states()[1:]
    with Published(opened.database).reader() as reader:
        assert reader.column("select count(distinct cik) from company_risk_counts") == [5]
    with pytest.raises(UserError, match="`riskassets rebuild` learns it again"):
        opened.calibration()

    assert riskassets("rebuild", "--warehouse", old).status == 0
    assert opened.versions().items() <= dict(query(old, "from versions")).items()
    assert verdicts and query(old, VERDICTS) == verdicts and opened.calibrations.states()[1:] == way_back
    assert query(old, "select usable from thresholds where risk_type = 'china_tariffs'") == [(True,)]
    fresh = [row for row in counts(sample_warehouse) if row[1] == 2024]
    assert [row for row in counts(old) if row[2] != "china_tariffs"] == fresh
