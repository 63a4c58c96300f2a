import numpy as np
import polars as pl
import pytest

from riskassets.risks.context import counted_sentences
from riskassets.risks.model import SHIPPED, Model, shipped_model
from riskassets.steps.reuse import AdjacentYears, embed_reusing
from riskassets.store.warehouse import Warehouse


class Recording(Model):
    def embed(self, texts):
        self.asked = texts
        return super().embed(texts)


@pytest.fixture
def latest(warehouse):
    """The sample's last year: its warehouse, the year, and its first shard of sentences."""
    store = Warehouse(warehouse)
    year = store.year(max(store.releases()))
    return store, year, year.paths(year.inputs("sentences"), "sentences")[0]


def test_only_a_companys_new_sentences_are_embedded_and_nothing_changes(latest):
    store, year, shard = latest
    texts, model = counted_sentences(pl.read_parquet(shard))["text"], Recording(SHIPPED)
    reused = embed_reusing(texts, model, AdjacentYears(store, year, model.version).same_companies(shard))
    assert 0 < len(model.asked) < len(texts) / 2
    assert np.array_equal(reused, shipped_model().embed(texts.to_list()))


def test_another_models_embeddings_are_never_reused(latest):
    store, year, shard = latest
    assert AdjacentYears(store, year, "another model").same_companies(shard) == []


def test_shards_that_went_meanwhile_are_done_without(latest):
    store, year, shard = latest
    texts, model = counted_sentences(pl.read_parquet(shard))["text"], shipped_model()
    elsewhere = AdjacentYears(store, year, model.version).same_companies(shard)
    for other in elsewhere:
        other.embeddings.unlink()
    assert elsewhere and np.array_equal(embed_reusing(texts, model, elsewhere), model.embed(texts.to_list()))
