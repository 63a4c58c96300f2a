"""`riskassets calibrate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from riskassets.commands.run import bring_up_to_date, launch, relearn_if_needed, say
from riskassets.errors import UserError
from riskassets.llm import DEFAULT_BUDGET, Endpoint, Usage
from riskassets.risks.asking import VERDICTS_PER_TYPE
from riskassets.risks.report import outcome
from riskassets.steps.calibration_plan import Plan
from riskassets.store.warehouse import Warehouse

_HOW = "name an LLM in RISKASSETS_LLM_MODEL, or give a CSV of text, risk_type and verdict with --verdicts"


@dataclass(frozen=True)
class Options:
    taxonomy: Path | None = None
    replace: bool = False
    remove: Sequence[str] = ()
    verdicts: Path | None = None
    merges: Path | None = None
    embedding_model: str | None = None
    verdicts_per_type: int = VERDICTS_PER_TYPE
    budget: int = DEFAULT_BUDGET
    estimate: bool = False
    ask_again: bool = False
    no_llm: bool = False


def calibrate(warehouse: Warehouse, options: Options) -> None:
    # Every file is read before anything is asked or stored.
    before = Plan.current(warehouse.calibrations)
    plan = before.changed(
        options.taxonomy, options.replace, options.remove, options.merges, options.embedding_model, options.ask_again
    ).with_verdicts(options.verdicts)
    endpoint = None if options.no_llm or not plan.to_ask else Endpoint.from_environment()
    if options.estimate or endpoint:
        estimate = plan.estimate(options.verdicts_per_type).as_estimate(options.budget)
        say(f"Types to ask the LLM about: {len(plan.to_ask):,}. {estimate}")
    if options.estimate:
        return
    if not endpoint:
        _require_verdicts(before, plan, options)
    if plan.model.version != before.model.version:
        say(f"Every year will be embedded again, by {plan.model.name or 'the shipped model'}.")

    with warehouse.mending(), warehouse.calibrations.drafting():
        made = launch(
            "calibrate",
            warehouse,
            None,
            llm={"enabled": bool(endpoint), "budget": options.budget},
            taxonomy={
                "file": _file(options.taxonomy),
                "replace": options.replace,
                "remove": list(options.remove),
                "merges": _file(options.merges),
                "embedding_model": options.embedding_model,
                "ask_again": options.ask_again,
            },
            verdicts={"file": _file(options.verdicts)},
            llm_verdicts={"per_type": options.verdicts_per_type},
        )
    if endpoint:
        say((Usage.from_metadata(made["keyword_lists"]) + Usage.from_metadata(made["llm_verdicts"])).as_spent())
    if undecided := made["merge_proposals"]["undecided"]:
        say(f"Merges to approve or refuse: {undecided:,}, in {warehouse.calibrations.merge_proposals}")
    _finish(warehouse)


def restore(warehouse: Warehouse) -> None:
    with warehouse.mending(), warehouse.calibrations.drafting():
        warehouse.calibrations.restore()
        if not warehouse.calibrations.needs_relearning():
            launch("review", warehouse)
    relearn_if_needed(warehouse)
    say(f"Restored calibration {warehouse.calibration().version}. The same command undoes this.")
    _finish(warehouse)


def _file(path: Path | None) -> str | None:
    return str(path.resolve()) if path else None


def _require_verdicts(before: Plan, plan: Plan, options: Options) -> None:
    """Without an LLM and without a file of verdicts, no type may be left with nothing to learn from."""
    if options.verdicts:
        return
    waiting = {(name, before.definitions[name]) for name in before.to_ask}
    lacking = [name for name in plan.to_ask if (name, plan.definitions[name]) not in waiting]
    if lacking := [name for name in lacking if plan.verdicts_on(name).is_empty()]:
        if plan.model.name and plan.model.version != before.model.version:
            raise UserError(f"{plan.model.name} needs its own calibration, for every risk type: {_HOW}")
        raise UserError(f"There are no verdicts to learn {lacking[0]} from: {_HOW}")
    if options == Options() and not before.state.tables:
        raise UserError(f"There is nothing to calibrate: give your types with --taxonomy, and {_HOW}")


def _finish(warehouse: Warehouse) -> None:
    plan = Plan.current(warehouse.calibrations)
    unjudged = []
    for row in warehouse.calibration().table.drop("head", "word_weights").iter_rows(named=True):
        name = row["risk_type"]
        if not row["learned_from"]:
            if name in plan.verdicts["risk_type"]:
                say(f"{name}: too few verdicts to learn from, so it keeps the shipped calibration")
        elif plan.verdicts_on(name).is_empty():
            unjudged.append(name)
        else:
            say(f"{name}: {outcome(row)}")
    if unjudged:
        others = f" and {len(unjudged) - 1:,} more" if unjudged[1:] else ""
        say(f"{unjudged[0]}{others}: too few verdicts (none at all), so the counts are null")
    say(f"Report: {warehouse.calibrations.report}")
    if warehouse.releases():
        bring_up_to_date(warehouse)
