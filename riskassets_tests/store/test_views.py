import re
from pathlib import Path

import pytest

from riskassets.store.views import VIEWS
from riskassets_tests.awkward import NOW
from riskassets_tests.running import query

EXAMPLES = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/analysis.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.name)
def test_a_view_is_as_documented(sample_warehouse, view):
    assert [row[:2] for row in query(sample_warehouse, f"describe {view.name}")] == [
        (column.name, column.type) for column in view.columns
    ]
    sql = f"select count(*), count(distinct row({', '.join(view.key)})) from {view.name}"
    [(rows, keys)] = query(sample_warehouse, sql)
    assert rows == keys > 0
    assert query(sample_warehouse, f"select comment from duckdb_views() where view_name = '{view.name}'") == [
        (view.description,)
    ]


@pytest.mark.parametrize("sql", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_documented_query_gives_rows(sample_warehouse, sql):
    assert query(sample_warehouse, sql)


def test_adding_companies_to_one_year_makes_no_riser(awkward_warehouse):
    sql = f"select prevalence from risk_prevalence where risk_type = 'trade_policy' and filing_year < {NOW} order by 1"
    assert query(awkward_warehouse, sql) == [(0,), (0.5,)]
    assert query(awkward_warehouse, f"from risk_risers where filing_year = {NOW - 1}") == []
    for view in ("risk_trends", "industry_risk_trends"):
        sql = f"select distinct companies_compared, prevalence_change, share_change from {view}"
        assert query(awkward_warehouse, f"{sql} where filing_year = {NOW - 1} and risk_type <> 'comets'") == [(2, 0, 0)]


def test_a_riser_shows_its_base_and_its_unfinished_year(awkward_warehouse):
    sql = "select filing_year, companies_compared, prevalence_change, unfinished from risk_risers"
    assert query(awkward_warehouse, f"{sql} where risk_type = 'interest_rates'") == [(NOW, 1, 1, True)]


def test_prevalence_counts_only_what_was_read_and_keeps_unknown_industries(awkward_warehouse):
    sql = "select companies, filings_read, failed, unfinished from coverage_by_year order by filing_year"
    assert query(awkward_warehouse, sql) == [(2, 2, 0, False), (4, 4, 0, False), (2, 1, 1, True)]
    sql = "select industry_group, filings_read, disclosing from risk_prevalence where risk_type = 'cyberattack'"
    assert query(awkward_warehouse, f"{sql} order by filing_year") == [
        ("Unknown", 2, 2),
        ("Unknown", 4, 2),
        ("Unknown", 1, 1),
    ]


def test_a_company_is_compared_with_others_only(awkward_warehouse):
    sql = "select peers, peers_disclosing, difference > 0 from company_vs_peers where risk_type = 'cyberattack'"
    assert query(awkward_warehouse, f"{sql} and cik = 1 order by filing_year") == [
        (1, 1, False),
        (3, 1, True),
        (0, None, None),
    ]


def test_an_asof_join_sees_nothing_early_and_nothing_stale(awkward_warehouse):
    days = [f"{NOW - 2}-03-01", f"{NOW - 2}-03-02", f"{NOW - 1}-03-01", f"{NOW - 1}-03-02", f"{NOW}-03-02"]
    sql = f"""select filing_year, disclosed from (select 2 as cik, unnest({days})::date as day) t
        asof left join (from counts_as_known where risk_type = 'cyberattack') k
        on t.cik = k.cik and t.day >= k.known_from order by day"""
    assert query(awkward_warehouse, sql) == [
        (None, None),
        (NOW - 2, True),
        (NOW - 2, True),
        (NOW - 1, True),
        (NOW, None),
    ]


def test_a_type_that_is_not_counted_is_null_in_every_view_and_never_rises(awkward_warehouse):
    for view, measures in (
        ("risk_prevalence", "disclosing, prevalence, mean_share"),
        ("risk_trends", "prevalence, prevalence_change, share_change"),
        ("industry_risk_trends", "prevalence, prevalence_change, share_change"),
        ("company_vs_peers", "peers_share, peers_disclosing, difference"),
        ("counts_as_known", "sentences, share, disclosed"),
    ):
        assert query(awkward_warehouse, f"select distinct {measures} from {view} where risk_type = 'comets'") == [
            (None,) * 3
        ]
    assert query(awkward_warehouse, "from risk_risers where risk_type = 'comets'") == []
