import polars as pl
import pytest

from riskassets.errors import UserError
from riskassets.store import schema
from riskassets.store.columns import FILING_ID, Column, Table
from riskassets.store.publish import is_published, publish
from riskassets.store.reader import Reader
from riskassets.store.warehouse import Warehouse
from riskassets_tests.running import CYBER, RATES, query, riskassets, ten_k, write_folder

MARKS = Table("marks", "Made up.", ("filing_id",), (FILING_ID, Column("mark", "INTEGER", "Too.", between=(0, 9))))


@pytest.fixture(autouse=True)
def marks_table(sample_warehouse, monkeypatch):
    monkeypatch.setattr(schema, "TABLES", (*schema.TABLES, MARKS))


def test_results_are_checked_published_and_follow_their_filings(tmp_path):
    opened, documents = Warehouse(tmp_path / "w"), {(cik, 2023): ten_k(CYBER) for cik in (1, 2, 3)}
    assert Reader(opened).filings.is_empty() and not list(Reader(opened).shards())
    riskassets("run", "--filings", write_folder(tmp_path / "in", documents), "--warehouse", opened.root)
    assert query(opened.root, "from marks") == []
    filings = Reader(opened).filings
    marks = filings.with_columns(mark="cik")
    opened.results.save("a", {"marks": marks[:1]})
    opened.results.save("b", {"marks": marks[1:]}, filings)
    for bad in (marks.drop("mark"), marks.with_columns(mark=10), marks.with_columns(mark="company"), marks[[0, 0]]):
        with pytest.raises(UserError, match="b was not saved: marks failed"):
            opened.results.save("b", {"marks": bad})
    assert not is_published(opened) and publish(opened)["marks"] == 3

    write_folder(tmp_path / "in", documents | {(2, 2023): ten_k(RATES)})
    opened.library.remove_company("3")
    assert riskassets("run", "--warehouse", opened.root).status == 0
    assert query(opened.root, "select mark from marks") == [(1,)]
    assert opened.results.load("a")["marks"]["mark"].to_list() == [1] and opened.results.load("b")["marks"].is_empty()
    opened.results.remove("b")
    next(opened.root.glob("results/*.parquet")).write_bytes(b"damaged")
    with pytest.raises(UserError, match="a: damaged and removed"):
        publish(opened)
    assert opened.results.load("a") == {} and publish(opened)["marks"] == 0


def test_the_reader_gives_the_published_corpus(sample_warehouse):
    reader = Reader(Warehouse(sample_warehouse))
    embedded = pl.concat(shard.embedded() for shard in reader.shards())
    published = "select filing_id, sentence_no, text from sentences where role in ('caption', 'body')"
    assert sorted(embedded["filing_id", "sentence_no", "text"].rows()) == sorted(query(sample_warehouse, published))
    [shard] = reader.shards(reader.filings[-1])
    assert set(shard.read("risk_factors")["filing_id"]) == {reader.filings["filing_id"][-1]}
    assert (shard.embedded()["embedding"].to_numpy() == reader.model().embed(shard.embedded()["text"].to_list())).all()
