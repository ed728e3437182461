"""The `speechada` command: find the subcommand, run it, and turn errors into exit statuses.

A subcommand is the module of its name in this package, with `configure(parser)` and `run(arguments)`.
Only the chosen one is imported, so `--help` and `score` start without torch.
"""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from speechada.errors import InputError, TrainingError

COMMANDS = {
    "adapt": "adapt a recogniser to your recordings",
    "train": "run a recipe: prepare, pretrain, adapt, evaluate, report",
    "compare": "run several methods and seeds of a recipe, and tabulate them",
    "retest": "score a finished run of a recipe again, training nothing",
    "prepare": "write the manifests of a known corpus",
    "check": "describe a corpus and list its problems",
    "transcribe": "print what a model hears in audio",
    "convert": "map audio to the other group of speakers with a trained generator",
    "evaluate": "measure a model's error rate on a corpus",
    "score": "measure the error rate of one transcript file against another",
}


def main(argv: Sequence[str] | None = None, recipe_folder: Path | None = None) -> int:
    """Run a command. A recipe's script passes its own folder, where its YAML file is also looked for."""
    words = list(sys.argv[1:] if argv is None else argv)
    name = _top_parser().parse_args(words[:1]).command
    command = import_module(f"speechada.cli.{name}")
    parser = argparse.ArgumentParser(f"speechada {name}", description=COMMANDS[name], allow_abbrev=False)
    command.configure(parser)
    parser.set_defaults(recipe_folder=recipe_folder)
    if parser.get_default("overrides") is None:
        arguments = parser.parse_args(words[1:])
    else:
        arguments, overrides = parser.parse_known_args(words[1:])
        arguments.overrides = overrides
    _log_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A transcript in any script must not crash a terminal that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return command.run(arguments) or 0
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except TrainingError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "speechada", description="Adapt a speech recogniser to a new group of speakers."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


class _Version(argparse.Action):
    """Looks the version up only when asked: `importlib.metadata` would slow every command's start."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"speechada {version('speechada')}")
        parser.exit()


class _Stderr(logging.Handler):
    """Looks `sys.stderr` up for each line, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def _log_to_stderr() -> None:
    logger = logging.getLogger("speechada")
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)  # Under torchrun.
    if not any(isinstance(handler, _Stderr) for handler in logger.handlers):
        logger.addHandler(_Stderr())
