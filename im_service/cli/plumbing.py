"""What every command shares: the global options, output, and access to the services.

A command made with `cls=Command`, or inside a `cls=Group`, takes the global options, and gets the
`Invocation` as its first argument. It may be a coroutine.
"""

import inspect
import json
from collections.abc import Coroutine
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from im_service.services import Services
    from im_service.settings import Settings


@dataclass
class Invocation:
    data: Path = Path("data")
    config: Path = Path("config")
    tenant: str = "default"
    json: bool = False

    @cached_property
    def settings(self) -> "Settings":
        from im_service.settings import load_settings

        return load_settings(self.data, self.config)

    async def services(self) -> "Services":
        """Open the data folder, until the command ends, and make sure that the tenant exists."""
        await self._services.tenants.get(self.tenant)
        return self._services

    def show(self, value: Any, text: str) -> None:
        """Print the command's result: `value` under --json, else `text`."""
        click.echo(json.dumps(value, ensure_ascii=False) if self.json else text)

    @cached_property
    def _services(self) -> "Services":
        from im_service.services import Services

        return Services(self.settings)

    async def _finish(self, command: Coroutine[Any, Any, None]) -> None:
        try:
            await command
        finally:
            if "_services" in vars(self):
                await self._services.aclose()


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    invocation = context.find_root().ensure_object(Invocation)
    if value:
        setattr(invocation, str(option.name), value)


def _global_options(*, at_root: bool) -> list[click.Option]:
    def option(name: str, help: str, **details: Any) -> click.Option:
        # Only the root reads the environment, which would else override `replydesk --data X command`.
        variable = f"REPLYDESK_{name.upper()}" if at_root and name != "json" else None
        return click.Option(
            [f"--{name}"], help=help, envvar=variable, callback=_remember, expose_value=False, **details
        )

    return [
        option("data", "The data folder [./data].", type=click.Path(file_okay=False, path_type=Path)),
        option(
            "config",
            "The folder of settings.yaml and tenants/ [./config].",
            type=click.Path(exists=True, file_okay=False, path_type=Path),
        ),
        option("tenant", "The shop to work on [default].", metavar="NAME"),
        option("json", "Print one JSON value.", is_flag=True),
    ]


class Command(click.Command):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += _global_options(at_root=False)

    def invoke(self, ctx: click.Context) -> None:
        assert self.callback
        invocation = ctx.find_root().ensure_object(Invocation)
        result = ctx.invoke(self.callback, invocation, **ctx.params)
        if inspect.iscoroutine(result):
            _run(invocation._finish(result))


class Group(click.Group):
    command_class = Command
    group_class = type

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += _global_options(at_root=self.name == "replydesk")


def _run(coroutine: Coroutine[Any, Any, None]) -> None:
    try:
        from uvloop import run
    except ImportError:  # there is no uvloop for Windows
        from asyncio import run  # type: ignore[assignment]
    run(coroutine)
