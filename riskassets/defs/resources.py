"""Where the assets keep their data, and how it is partitioned."""

from pathlib import Path

import dagster as dg
from pydantic import PrivateAttr

from riskassets.filings import FIRST_YEAR
from riskassets.llm import DEFAULT_BUDGET, LLM, Endpoint
from riskassets.store.warehouse import Warehouse

filing_years = dg.TimeWindowPartitionsDefinition(
    start=str(FIRST_YEAR), fmt="%Y", cron_schedule="0 0 1 1 *", end_offset=1
)


class WarehouseFolder(dg.ConfigurableResource):
    """The folder that holds the sources, each asset's data and the published DuckDB file."""

    path: str
    scheduler: str | None = None  # the address of a Dask cluster to spread the shards over

    def open(self) -> Warehouse:
        warehouse = Warehouse(Path(self.path), self.scheduler)
        warehouse.create()
        return warehouse


class LanguageModel(dg.ConfigurableResource):
    """The endpoint of RISKASSETS_LLM_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY, which are never in a run's config."""

    enabled: bool = True
    budget: int = DEFAULT_BUDGET  # tokens, for all the assets of a run together
    _client: LLM | None = PrivateAttr(None)

    def open(self, warehouse: Warehouse) -> LLM | None:
        if self.enabled and self._client is None and (endpoint := Endpoint.from_environment()):
            self._client = LLM(endpoint, warehouse.llm_cache, self.budget)
        return self._client
