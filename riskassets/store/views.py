"""The published views, for dashboards. Their SQL keeps to what DuckDB 1.1 can read."""

from dataclasses import dataclass, replace

from riskassets.store.schema import CIK, COMPANY_RISK_COUNTS, FILING_ID, FILING_YEAR, RISK_TYPE, Column, Table

PEERS = 5


@dataclass(frozen=True)
class View(Table):
    sql: str


_INDUSTRY = Column("industry_group", "VARCHAR", "The company's two-digit SIC group, by name, or Unknown.")
_UNFINISHED = Column(
    "unfinished",
    "BOOLEAN",
    "The year had not ended when this was published, or it is the latest and lacks over a fifth of the companies "
    "of the year before.",
)
_MEASURES = tuple(column for column in COMPANY_RISK_COUNTS.columns if not column.required)

COMPANY_INDUSTRIES = View(
    "company_industries",
    "Each company's industry group. An unknown industry is a group of its own.",
    ("cik",),
    (CIK, _INDUSTRY),
    """
    select cik, coalesce(industry_group, 'SIC ' || nullif(sic // 100, 0), 'Unknown') as industry_group
    from companies left join industry_groups on sic_group = sic // 100
    """,
)
COVERAGE_BY_YEAR = View(
    "coverage_by_year",
    "How many companies each year has, and how many of them were read.",
    ("filing_year",),
    (
        FILING_YEAR,
        Column("companies", "BIGINT", "Companies with a filing."),
        Column("filings_read", "BIGINT", "Those whose risk factors were found."),
        Column("not_required", "BIGINT", "Those that give none."),
        Column("by_reference", "BIGINT", "Those that point to a document that we do not have."),
        Column("failed", "BIGINT", "Those that could not be read."),
        Column("last_filed", "DATE", "The latest filing date."),
        _UNFINISHED,
    ),
    """
    select f.filing_year, count(*) as companies,
           count(*) filter (f.section_status = 'found') as filings_read,
           count(*) filter (f.section_status = 'not_required') as not_required,
           count(*) filter (f.section_status = 'by_reference') as by_reference,
           count(*) filter (f.section_status = 'failed') as failed,
           max(f.filing_date) as last_filed,
           f.filing_year >= (select year(published_at) from publication)
           or (f.filing_year = max(f.filing_year) over ()
               and count(b.cik) < 0.8 * (select count(*) from filings
                                         where counted and filing_year = (select max(filing_year) - 1 from filings))
           ) as unfinished
    from filings f left join filings b on b.cik = f.cik and b.filing_year = f.filing_year - 1 and b.counted
    where f.counted group by f.filing_year
    """,
)
RISK_PREVALENCE = View(
    "risk_prevalence",
    "How many filings disclose each type, by year and industry. To combine industries, add up the two counts. "
    "The companies differ from year to year, so take changes from risk_trends.",
    ("filing_year", "industry_group", "risk_type"),
    (
        FILING_YEAR,
        _INDUSTRY,
        RISK_TYPE,
        Column("filings_read", "BIGINT", "The base: counted filings whose risk factors were found."),
        Column("disclosing", "BIGINT", "Those that disclose the type; null for a type that is not counted."),
        Column("prevalence", "DOUBLE", "disclosing over filings_read."),
        Column("mean_share", "DOUBLE", "The mean share of their sentences that mention it."),
        _UNFINISHED,
    ),
    """
    select filing_year, industry_group, risk_type, count(*) as filings_read, sum(disclosed::int)::bigint as disclosing,
           avg(disclosed::int) as prevalence, avg(share) as mean_share, unfinished
    from company_risk_counts join company_industries using (cik)
    join (select filing_year, unfinished from coverage_by_year) using (filing_year)
    group by filing_year, industry_group, risk_type, unfinished
    """,
)


def _trends(name: str, description: str, *groups: Column) -> View:
    key = (FILING_YEAR, *groups, RISK_TYPE)
    by = ", ".join(["n.filing_year", *(column.name for column in groups), "n.risk_type"])
    columns = (
        Column("companies_compared", "BIGINT", "Companies read both in this year and in the one before."),
        Column("prevalence_before", "DOUBLE", "The share of them that disclosed the type in the year before."),
        Column("prevalence", "DOUBLE", "The share of them that disclose it in this year."),
        Column("prevalence_change", "DOUBLE", "The difference."),
        Column("share_before", "DOUBLE", "The mean share of their sentences that mentioned it in the year before."),
        Column("share", "DOUBLE", "The same in this year."),
        Column("share_change", "DOUBLE", "The difference."),
        _UNFINISHED,
    )
    sql = f"""
    select {by}, count(*) as companies_compared,
           avg(b.disclosed::int) as prevalence_before, avg(n.disclosed::int) as prevalence,
           avg(n.disclosed::int - b.disclosed::int) as prevalence_change,
           avg(b.share) as share_before, avg(n.share) as share, round(avg(n.share - b.share), 12) as share_change,
           unfinished
    from company_risk_counts n
    join company_risk_counts b on b.cik = n.cik and b.risk_type = n.risk_type and b.filing_year = n.filing_year - 1
    join company_industries i on i.cik = n.cik
    join coverage_by_year c on c.filing_year = n.filing_year
    group by {by}, unfinished
    """
    return View(name, description, tuple(column.name for column in key), (*key, *columns), sql)


RISK_TRENDS = _trends("risk_trends", "Each type against the year before, among the companies read in both years.")
INDUSTRY_RISK_TRENDS = _trends("industry_risk_trends", "risk_trends within each industry group.", _INDUSTRY)
RISK_RISERS = View(
    "risk_risers",
    "The types that more of the same companies disclose than in the year before.",
    ("filing_year", "rank"),
    (Column("rank", "BIGINT", "From 1 in each year, by prevalence_change."), *RISK_TRENDS.columns),
    """
    select row_number() over (partition by filing_year
                              order by prevalence_change desc, share_change desc, risk_type) as rank, *
    from risk_trends where prevalence_change > 0
    """,
)
COMPANY_VS_PEERS = View(
    "company_vs_peers",
    f"Each company against the {PEERS} filings of its year that are most like its own.",
    ("cik", "filing_year", "risk_type"),
    (
        CIK,
        FILING_YEAR,
        RISK_TYPE,
        FILING_ID,
        Column("share", "DOUBLE", "The share of its sentences that mention the type."),
        Column("disclosed", "BOOLEAN", "Whether it discloses the type."),
        Column("peers", "BIGINT", "How many filings it is compared with."),
        Column("peers_share", "DOUBLE", "Their mean share; null without peers."),
        Column("peers_disclosing", "BIGINT", "How many of them disclose the type."),
        Column("difference", "DOUBLE", "share less peers_share."),
    ),
    f"""
    select own.cik, own.filing_year, own.risk_type, own.filing_id, own.share, own.disclosed, count(peer.cik) as peers,
           avg(peer.share) as peers_share, sum(peer.disclosed::int)::bigint as peers_disclosing,
           own.share - avg(peer.share) as difference
    from company_risk_counts own
    left join similar_filings s on s.filing_id = own.filing_id and s.rank <= {PEERS}
    left join company_risk_counts peer on peer.filing_id = s.similar_filing_id and peer.risk_type = own.risk_type
    group by own.cik, own.filing_year, own.risk_type, own.filing_id, own.share, own.disclosed
    """,
)
_KNOWN_FROM = "coalesce(filing_date + 1, make_date(filing_year + 1, 1, 1))"
COUNTS_AS_KNOWN = View(
    "counts_as_known",
    "Each company's counts with the days on which they were its latest, for ASOF joins. A filing that was not read "
    "has null counts, so that older ones do not stand in for it.",
    ("cik", "risk_type", "filing_year"),
    (
        CIK,
        RISK_TYPE,
        Column("known_from", "DATE", "The day after it was filed; without a date, the first day of the next year."),
        Column("known_until", "DATE", "The next filing's known_from, which is not included; null for the latest."),
        FILING_YEAR,
        FILING_ID,
        Column("section_status", "VARCHAR", "As in filings."),
        *(replace(column, between=None) for column in _MEASURES),
    ),
    f"""
    select f.cik, t.risk_type, known_from, known_until, f.filing_year, f.filing_id, section_status,
           {", ".join(f"c.{column.name}" for column in _MEASURES)}
    from (select *, {_KNOWN_FROM} as known_from,
                 lead({_KNOWN_FROM}) over (partition by cik order by filing_year) as known_until
          from filings where counted) f
    cross join risk_types t
    left join company_risk_counts c on c.filing_id = f.filing_id and c.risk_type = t.risk_type
    """,
)

VIEWS = (
    COMPANY_INDUSTRIES,
    COVERAGE_BY_YEAR,
    RISK_PREVALENCE,
    RISK_TRENDS,
    INDUSTRY_RISK_TRENDS,
    RISK_RISERS,
    COMPANY_VS_PEERS,
    COUNTS_AS_KNOWN,
)
