"""Emerging risks: topics that spread across companies, and that the taxonomy covers badly.

They are ranked at every publish, so they follow the calibration and the filings as well as the topics.
A covered topic keeps a tenth of its growth: with none, a company or two more of any topic would outrank it.
"""

EMERGING_RISKS_SQL = """
    with wholly_read as (
        select method, filing_id, cik, filing_year, filing_date
        from (select method, filing_id, count(*) as factors from factor_topics group by all)
        join (select filing_id, count(*) as factors from risk_factors group by all) using (filing_id, factors)
        join filings using (filing_id) where counted
    ), compared as (
        select now.method, now.cik, now.filing_year from wholly_read now
        join wholly_read earlier
          on (earlier.method, earlier.cik, earlier.filing_year) = (now.method, now.cik, now.filing_year - 1)
    ), factors as (
        from factor_topics join wholly_read using (method, filing_id) where topic_no is not null
    ), sides as (
        select method, topic_no, cik, filing_year + later as filing_year, later
        from (select distinct method, topic_no, cik, filing_year from factors), (values (0), (1)) sides(later)
    ), growing as (
        select method, topic_no, filing_year, count(*) filter (later = 0) as companies,
               count(*) filter (later = 1) as companies_before,
               (companies - companies_before) / sqrt(companies + companies_before) as growth
        from sides join compared using (method, cik, filing_year)
        group by method, topic_no, filing_year having companies >= companies_before + 2
    ), rising as (
        from factors semi join growing using (method, topic_no, filing_year)
    ), openings as (
        select filing_id, factor_no, min(sentence_no) as sentence_no
        from sentences semi join rising using (filing_id, factor_no) where role in ('caption', 'body') group by all
    ), named as (
        from rising join openings using (filing_id, factor_no)
        left join (select filing_id, sentence_no, risk_type from risk_mentions) using (filing_id, sentence_no)
    ), covered as (
        select method, topic_no, filing_year,
               count(distinct (filing_id, factor_no)) filter (risk_type is not null)
               / count(distinct (filing_id, factor_no)) as coverage
        from named group by all
    ), nearest as (
        select method, topic_no, filing_year, first(risk_type order by mentions desc, risk_type) as nearest_type
        from (select method, topic_no, filing_year, risk_type, count(*) as mentions from named group by all)
        where risk_type is not null group by all
    ), pioneers as (
        select method, topic_no, filing_year, list(name order by since, since_date, cik)[:5] as first_companies
        from (select method, topic_no, cik, min(filing_year) as since, min(filing_date) as since_date
              from factors group by all)
        join (select cik, coalesce(name, 'CIK ' || cik) as name from companies) using (cik)
        join growing using (method, topic_no) where since <= filing_year group by all
    ), examples as (
        select method, topic_no, filing_year, list(caption order by hits desc, length(caption), caption)[:3] as captions
        from (select distinct method, topic_no, filing_year, caption,
                     len(list_intersect(string_split(topics.words, ', '),
                                        regexp_extract_all(lower(caption), '\\pL+'))) as hits
              from rising join risk_factors using (filing_id, factor_no) join topics using (method, topic_no)
              where caption <> '')
        group by all
    )
    select method, filing_year, topic_no, label, words, companies, companies_before, companies_compared,
           round(growth, 3) as growth, round(coverage, 3) as coverage, nearest_type,
           round(growth * (1 - 0.9 * coverage), 3) as score, first_companies,
           coalesce(captions, []) as example_captions,
           row_number() over (partition by method, filing_year
                              order by growth * (1 - 0.9 * coverage) desc, growth desc, topic_no) as rank
    from growing join topics using (method, topic_no)
    join (select method, filing_year, count(*) as companies_compared from compared group by all)
      using (method, filing_year)
    join covered using (method, topic_no, filing_year) join pioneers using (method, topic_no, filing_year)
    left join nearest using (method, topic_no, filing_year) left join examples using (method, topic_no, filing_year)
    order by method, filing_year, rank
"""
