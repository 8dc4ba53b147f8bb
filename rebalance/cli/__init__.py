"""The `rebalance` command. It parses arguments and prints; heavy imports wait inside each command."""

import gc
import os
import sys
import warnings
from contextlib import ExitStack
from typing import Any

import click

from rebalance._version import __version__
from rebalance.cli import advise, check, data, export, fit, process, rank, scoring, screen, studies
from rebalance.cli.console import say
from rebalance.core.errors import RebalanceError
from rebalance.core.staging import all_or_nothing

KEPT_WORK = {"run": "Finished fits", "advise": "Finished fits", "screen": "All labels"}


class Program(click.Group):
    """Turns a user's mistake or an interruption into a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with ExitStack() as ctx.obj:  # `program` adds to it, once the command's name is known
                try:
                    return super().invoke(ctx)
                finally:
                    process.stop_if_interrupted()
        except KeyboardInterrupt:
            kept = KEPT_WORK.get(ctx.invoked_subcommand or "")
            say("\nInterrupted." + (f" {kept} are kept; run the same command to resume." if kept else ""))
            sys.exit(process.interrupted_status())
        except BrokenPipeError:
            process.leave_closed_pipe()
        except (RebalanceError, OSError) as error:
            say(f"Error: {error}")
        except MemoryError:
            say("Error: out of memory. Use fewer --jobs, or less data.")
        sys.exit(2)


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="rebalance", message="%(prog)s %(version)s")
@click.pass_context
def program(context: click.Context) -> None:
    """Find out how to re-balance an SVM on imbalanced data, and whether the difference is real.

    \b
    Examples:
      rebalance advise loans.csv --target defaulted
      rebalance screen papers.ris --log log.csv --search "aspirin stroke"
      rebalance init synthetic_s1 && rebalance run synthetic_s1.yaml
      rebalance report results/synthetic_s1

    Exit status: 0 done; 1 some fit failed or is uncertified, a model has no skill, `evaluate` missed a limit, or
    `predict` found a broken column; 2 bad spec, data or usage; 130 interrupted; 141 the output's reader closed it;
    143 terminated.
    """
    context.obj.enter_context(all_or_nothing(context.invoked_subcommand or ""))


for command in (
    *studies.COMMANDS,
    check.check,
    advise.advise,
    rank.rank,
    screen.screen,
    fit.fit,
    *scoring.COMMANDS,
    export.export,
    data.data,
):
    program.add_command(command)


def main() -> None:
    # Work is shared between processes, so a pool of BLAS threads would only cost start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports create many objects that live to the end, and the default threshold would rescan them all.
    gc.set_threshold(50_000)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    process.accept_any_text()
    process.handle_signals()
    try:
        program(windows_expand_args=False)  # on Windows, click would turn --missing "*" into file names
    finally:
        process.leave_abandoned_fit()
        gc.freeze()  # nor need they be scanned at exit
