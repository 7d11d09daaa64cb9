"""`replydesk models`."""

import shutil
from pathlib import Path

import click

from im_service.cli.plumbing import Group, Invocation
from pipelines.models.card import Role
from pipelines.models.folders import int8_folder


@click.group("models", cls=Group)
def command() -> None:
    """Fetch the local models."""


@command.command()
@click.option("--to", type=click.Path(file_okay=False, path_type=Path), help="Also copy them to this folder.")
def fetch(run: Invocation, to: Path | None) -> None:
    """Download the models that the settings name, and convert them to int8."""
    settings = run.settings
    wanted: dict[str, tuple[str | None, Role]] = {
        "embedding_model": (settings.embedding_model, "embedder"),
        "rerank_model": (settings.rerank_model, "reranker"),
    }
    folders = {}
    for setting, (model, role) in wanted.items():
        if model:
            folder = int8_folder(model, role).resolve()
            if to and folder != (to / role).resolve():
                folder = shutil.copytree(folder, (to / role).resolve(), dirs_exist_ok=True)
            folders[setting] = str(folder)
    lines = [f"{setting}: {folder}" for setting, folder in folders.items()]
    advice = ["# Copy the folder to the server, and give its place there in settings.yaml:"] if to else []
    run.show(folders, "\n".join(advice + lines))
