"""The `warmstart` command."""

import importlib
import pkgutil
import sys

import click

from warmstart.errors import WarmstartError
from warmstart_console import commands


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="warmstart")
def warmstart() -> None:
    """Learn fast about new users and new choices, from streams of ratings and rewards.

    Begin with `warmstart demo`.
    """


for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    warmstart.add_command(importlib.import_module(module.name).command)


def main() -> None:
    try:
        warmstart()
    except (WarmstartError, OSError) as error:
        sys.exit(f"warmstart: {error}")
