"""What a calibration is to be made from: earlier runs' inputs, with the files and options of this one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from riskassets.errors import UserError
from riskassets.llm import Usage
from riskassets.risks import taxonomy as taxonomies
from riskassets.risks.calibration import shipped_calibration
from riskassets.risks.keywords import KEYWORDS_SCHEMA
from riskassets.risks.merging import merged_name, merged_types, read_merges
from riskassets.risks.model import Model, shipped_model
from riskassets.risks.own_model import SHIPPED_NAME, find_own_model, own_model
from riskassets.risks.pool import held_out
from riskassets.risks.questions import Questions
from riskassets.risks.user_types import can_teach
from riskassets.risks.verdicts import ASKED_SCHEMA, KEY, VERDICTS_SCHEMA, merged, overruled, read_verdicts
from riskassets.store.calibrations import Calibrations, State

ENOUGH_GIVEN = 100  # with so many of a person's verdicts on a type, the LLM is not asked about it
LISTS_SCHEMA = KEYWORDS_SCHEMA | {"definition": pl.String, "written_by": pl.String}
_SCHEMAS: dict[str, dict] = {
    "taxonomy": taxonomies.TAXONOMY_SCHEMA | {"competes": pl.Boolean},
    "verdicts": VERDICTS_SCHEMA,
    "keyword_lists": LISTS_SCHEMA,
    "llm_verdicts": ASKED_SCHEMA,
}


@dataclass(frozen=True)
class Plan:
    state: State
    taxonomy: pl.DataFrame  # before any merge
    verdicts: pl.DataFrame
    keyword_lists: pl.DataFrame
    llm_verdicts: pl.DataFrame

    @classmethod
    def current(cls, calibrations: Calibrations) -> "Plan":
        return cls.load(calibrations, calibrations.states()[0])

    @classmethod
    def load(cls, calibrations: Calibrations, state: State) -> "Plan":
        tables = {name: calibrations.table(state, name, schema) for name, schema in _SCHEMAS.items()}
        if not state.replaces:
            types = pl.concat([_shipped_types(), tables["taxonomy"]])
            tables["taxonomy"] = types.unique("risk_type", keep="first", maintain_order=True)
        return cls(state, **tables)

    def changed(
        self,
        taxonomy: Path | None,
        replaces: bool,
        removed: Sequence[str],
        merges: Path | None,
        embedding_model: str | None,
        ask_again: bool,
    ) -> "Plan":
        """By the options of `riskassets calibrate`, or of the asset `taxonomy`."""
        plan = self.with_types(taxonomy, replaces, removed).with_merges(merges).with_model(embedding_model)
        return plan.without_llm_answers() if ask_again else plan

    def with_types(self, file: Path | None, replaces: bool = False, removed: Sequence[str] = ()) -> "Plan":
        state, types = self.state, self.taxonomy
        if replaces and not file:
            raise UserError("--replace needs the file of types to put in the others' place: give --taxonomy")
        if file:
            given = taxonomies.read_taxonomy(file)
            given = taxonomies.with_definitions(given, _shipped_types() if replaces else types)
            if replaces:
                state, types = replace(state, replaces=True, merges={}), given.with_columns(competes=True)
            else:
                types = taxonomies.extended(types, given, types.filter(pl.col("risk_type").is_in(self.fixed)), file)
        for name in map(taxonomies.type_name, removed):
            if name not in types["risk_type"] or (name in self.fixed and not replaces):
                raise UserError(f"{name!r} is not one of your risk types")
            types = types.filter(pl.col("risk_type") != name)
        if types.is_empty():
            raise UserError("That would leave no risk type")
        merges = {name: into for name, into in state.merges.items() if {name, into} <= set(types["risk_type"])}
        return replace(self, state=replace(state, merges=merges), taxonomy=types)

    def with_merges(self, file: Path | None) -> "Plan":
        if not file:
            return self
        merges = read_merges(file, self.state.merges, self.taxonomy["risk_type"].to_list(), self.fixed)
        return replace(self, state=replace(self.state, merges=merges))

    def with_model(self, name: str | None) -> "Plan":
        if not name:
            return self
        model = shipped_model() if name == SHIPPED_NAME else find_own_model(name)
        if model.name and model.name == self.model.name and self.model.is_unchanged:
            return self
        return replace(self, state=replace(self.state, embedding_model=model.name, probe=list(model.probe)))

    def without_llm_answers(self) -> "Plan":
        tables = {name: key for name, key in self.state.tables.items() if name in ("taxonomy", "verdicts")}
        cleared = {"keyword_lists": self.keyword_lists.clear(), "llm_verdicts": self.llm_verdicts.clear()}
        return replace(self, state=replace(self.state, tables=tables), **cleared)

    def with_verdicts(self, file: Path | None) -> "Plan":
        types = self.taxonomy["risk_type"].to_list()
        kept = self.verdicts.filter(pl.col("risk_type").is_in(types))
        return replace(self, verdicts=merged(kept, read_verdicts(file, types)) if file else kept)

    @cached_property
    def model(self) -> Model:
        name = self.state.embedding_model
        return own_model(name, tuple(self.state.probe)) if name else shipped_model()

    @cached_property
    def fixed(self) -> list[str]:
        """The types whose definitions are not the user's to change."""
        return [] if self.state.replaces else shipped_calibration().types

    @cached_property
    def types(self) -> pl.DataFrame:
        return merged_types(self.taxonomy, self.state.merges, self.fixed)

    @cached_property
    def definitions(self) -> dict[str, str]:
        return dict(self.types.select("risk_type", "definition").iter_rows())

    @cached_property
    def trained(self) -> set[str]:
        """The types that the shipped calibration serves."""
        shipped = self.types.join(_shipped_types(), on=["risk_type", "definition"], how="semi")
        return set() if self.model.name else set(shipped["risk_type"])

    def still_defined(self, table: pl.DataFrame) -> pl.DataFrame:
        """The rows of an LLM's work that are for a type's present definition."""
        return table.join(self.types, on=["risk_type", "definition"], how="semi", maintain_order="left")

    def verdicts_on(self, name: str) -> pl.DataFrame:
        """A person's over the LLM's. The LLM's stratified sample `verifies`; without one, a third of all does."""
        members = [one for one in (name, *self.state.merges) if merged_name(one, self.state.merges) == name]
        given = self.verdicts.filter(pl.col("risk_type").is_in([name] if name in self.fixed else members))
        # A yes for any of the merged types is a yes for the whole.
        given = given.with_columns(risk_type=pl.lit(name)).sort("verdict", "given_by").unique(KEY, keep="last")
        asked = self.llm_verdicts.filter(risk_type=name, definition=self.definitions[name]).drop("definition")
        verdicts = overruled(asked.clear() if name in self.trained else asked, given.sort(KEY))
        sampled = verdicts["weight"].is_not_null()
        return verdicts.with_columns(verifies=sampled if sampled.any() else pl.Series(held_out(verdicts)))

    @cached_property
    def to_ask(self) -> list[str]:
        """The types that lack verdicts."""
        done = self.trained | set(self.still_defined(self.llm_verdicts)["risk_type"])
        waiting = {name: self.verdicts_on(name) for name in self.definitions if name not in done}
        return [name for name, given in waiting.items() if len(given) < ENOUGH_GIVEN or not can_teach(given)]

    def questions(self, name: str) -> Questions:
        return Questions(name, self.definitions[name])

    def estimate(self, verdicts_per_type: int) -> Usage:
        asked = map(self.questions, self.to_ask)
        return sum((one.estimate_keywords() + one.estimate_verdicts(verdicts_per_type) for one in asked), Usage())


def _shipped_types() -> pl.DataFrame:
    return shipped_calibration().table.select(*_SCHEMAS["taxonomy"])
