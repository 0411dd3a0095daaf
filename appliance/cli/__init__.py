"""The `rinkside` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from appliance.cli import box
from appliance.cli.data import backup, restore
from appliance.cli.fleet import fleet
from appliance.cli.setup import calibrate, doctor
from appliance.cli.tracking import analyze, demo, run, soccer
from appliance.cli.updates import publish, self_check, update
from appliance.errors import UserError

# Once it has freed a block this large, glibc keeps smaller ones for reuse, instead of paging each picture in afresh.
KEPT_BLOCK_BYTES = 30 << 20

app = typer.Typer(
    help="Lap times and speeds for short track skaters, from one camera.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"rinkside {version('rinkside')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


for command in (demo, run, analyze, soccer, backup, restore, calibrate, doctor, fleet, update, publish, self_check):
    app.command()(command)
app.add_typer(box.app, name="box")


def main() -> None:
    """Run the command line. SIGTERM unwinds it as Ctrl-C does."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("appliance").setLevel(logging.INFO)
    gc.set_threshold(100_000)  # the default searches all the libraries' objects again and again as they load
    bytes(KEPT_BLOCK_BYTES)
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell script starts background jobs with SIGINT ignored
        signal.signal(stop, signal.default_int_handler)
    try:
        app(prog_name="rinkside")
    except UserError as error:
        sys.exit(str(error))
    finally:
        gc.freeze()  # or Python would search those objects again on its way out
