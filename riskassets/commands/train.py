"""`riskassets train`, and the commands that use what it made. Each imports its work when it runs."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from riskassets.commands.options import PATH, warehouse_option
from riskassets.errors import UserError
from riskassets.signals.sentiment.settings import PRESETS

if TYPE_CHECKING:
    from riskassets.store.warehouse import Warehouse


def _data_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--data", type=PATH, required=True, metavar="FILE", help="A CSV of text and label."),
        click.option("--text", type=PATH, metavar="FILE", help="Unlabelled text to learn from too, a text a line."),
        click.option("--filing-sentences", type=click.IntRange(0), metavar="N", help="The same, from the warehouse."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.group(subcommand_metavar="MODEL [OPTIONS]")
def train() -> None:
    """Train a classifier on your labelled texts, for `classify --model`."""


@train.command()
@_data_options
@click.option("--target", type=click.Choice(["auto", "classes", "score"]), help="With auto, the labels tell.")
@click.option("--preset", type=click.Choice(list(PRESETS)), help="Without a GPU, best is slow and needs 10 GB.")
@click.option("--base", metavar="NAME", help=f"A BERT-like checkpoint or folder.  [default: {PRESETS['default'].base}]")
@click.option("--layers", type=click.IntRange(1), metavar="N", help="Keep only its lowest layers.")
@click.option("--pretraining-epochs", type=click.IntRange(0), metavar="N", help="Of masked-language pre-training.")
@click.option("--epochs", type=click.IntRange(1), metavar="N", help="Of fine-tuning.")
@click.option("--rate", type=click.FloatRange(0, 0.01, min_open=True), help="The top layer's learning rate.")
@click.option("--no-tones", is_flag=True, help="Leave the risk factors to `riskassets tones`.")
@warehouse_option
def sentiment(warehouse: "Warehouse", no_tones: bool, **settings: Any) -> None:
    """Fine-tune a transformer on sentences, and give each risk factor a tone."""
    _train(warehouse, "sentiment", settings)
    if not no_tones and warehouse.publishable():
        click.echo("The model is saved. If you stop now, `riskassets tones` goes on from here.", err=True)
        _tone(warehouse)
    _publish(warehouse)


@train.command()
@_data_options
@warehouse_option
def risk2vec(warehouse: "Warehouse", **settings: Any) -> None:
    """Learn word vectors and a classifier from articles."""
    _train(warehouse, "risk2vec", settings)
    _publish(warehouse)


@click.command()
@warehouse_option
def tones(warehouse: "Warehouse") -> None:
    """Give a tone to the risk factors that have none, with the sentiment model."""
    _tone(warehouse)
    _publish(warehouse)


@click.command()
@click.argument("sentence")
@click.option("--output", type=PATH, default="attention.html", show_default=True, metavar="FILE")
@warehouse_option
def attention(warehouse: "Warehouse", sentence: str, output: Path) -> None:
    """Draw the sentiment model's attention to a sentence, in every layer and head."""
    from riskassets.atomic import write_atomically
    from riskassets.commands.run import say
    from riskassets.signals.answers import label_lines, load_trained
    from riskassets.store.trained import TrainedModels

    if not sentence.strip():
        raise UserError("The sentence is empty")
    model: Any = load_trained(TrainedModels(warehouse.root).folder("sentiment"), "sentiment")
    from riskassets.signals.sentiment.attention import attention_page

    write_atomically(output, attention_page(model, label_lines(model, [sentence])[0]).encode())
    say(f"Open {output} in a browser.")


def _train(warehouse: "Warehouse", model: str, settings: dict[str, Any]) -> None:
    from riskassets.commands.run import launch, say

    given = {name: str(v) if isinstance(v, Path) else v for name, v in settings.items() if v is not None}
    made = launch(f"train_{model}", warehouse, None, **{f"{model}_model": given})[f"{model}_model"]
    about = made["about"]
    for note in made["notes"]:
        say(note, err=True)
    say(f"Trained {model} on {about['texts']:,} texts, to give {', '.join(about['classes']) or 'a score'}.")
    names = {"accuracy": "accuracy", "macro_f1": "macro-F1", "mse": "mean squared error"}
    figures = ", ".join(f"{name} {about[key]:.3f}" for key, name in names.items() if about[key] is not None)
    how = "Cross-validated" if model == "risk2vec" else f"On {about['tested']:,} held out"
    say(f"{how}: {figures}." if figures else "Too few are unlike the rest to test it on.")


def _tone(warehouse: "Warehouse") -> None:
    from riskassets.commands.run import launch, say

    made = launch("tones", warehouse)["factor_tones"]
    say(f"Read the tone of {made['dagster/row_count']:,} risk factors; {made['new']:,} captions were new to the model.")


def _publish(warehouse: "Warehouse") -> None:
    from riskassets.commands.run import launch, say

    launch("publish", warehouse)
    say(f"Published: {warehouse.database}")
