"""The `replydesk` command."""

import importlib
import logging
import sys
from typing import NoReturn

import click

from im_service.cli.plumbing import Group
from im_service.operating.logs import use_format
from pipelines.errors import ReplydeskError

# Each is `command` in the module of that name. The summaries stand here so that --help imports none.
COMMANDS = {
    "serve": ("serve", "Run the service."),
    "import": ("import_", "Add files or folders to the knowledge."),
    "export": ("export", "Write the knowledge to a file."),
    "documents": ("documents", "List or remove imported documents."),
    "products": ("products", "Manage the product catalogue."),
    "search": ("search", "Show the entries that match a query."),
    "ask": ("ask", "Answer a question as a shopper would see it."),
    "pipeline": ("pipeline", "Check, show, publish and roll back pipelines."),
    "secret": ("secret", "Manage the keys of outside services."),
    "channel": ("channel", "Add and remove webhook, WeCom, Telegram and voice channels."),
    "dead-letters": ("dead_letters", "List and replay the work that failed."),
    "cases": ("cases", "Manage the test cases."),
    "eval": ("eval", "Score a pipeline, and compare it with another."),
    "tune": ("tune", "Search for better settings."),
    "judge": ("judge", "Have the chat model grade stored answers."),
    "report": ("report", "Show feedback, scores and hand-off causes."),
    "models": ("models", "Fetch the local models."),
    "tenant": ("tenant", "Add and configure shops."),
    "staff": ("staff", "Manage built-in staff accounts."),
    "doctor": ("doctor", "Try every configured part, and say what to mend."),
    "backup": ("backup", "Write all data to one file."),
    "restore": ("restore", "Restore a backup."),
    "token": ("token", "Print a token for a shopper or a member of staff."),
}


class _LazyGroup(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"im_service.cli.{COMMANDS[cmd_name][0]}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group("replydesk", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="replydesk")
def cli() -> None:
    """Self-hosted customer service for online shops."""


def main() -> None:
    logging.basicConfig()
    use_format(as_json=False)
    for package in ("im_service", "evaluation", "pipelines"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        sys.exit(cli.main(prog_name="replydesk", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message())
    except ReplydeskError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}." if error.filename else str(error))
    except click.Abort:
        sys.exit(130)


def _fail(message: str) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    sys.exit(2)
