"""Choosing the subcommand, and turning every ending into a message and an exit code."""

import argparse
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from bigcomm import __version__
from bigcomm.errors import BigcommError, BigcommWarning, ResourceError

COMMANDS = {
    "detect": "find communities in an edge table",
    "describe": "say what each community is, on a page or in a table",
    "estimate-k": "estimate the number of communities",
    "info": "show how an edge table is read",
    "generate": "draw a graph from a block model",
    "evaluate": "compare two tables of communities",
    "plot": "draw a one-page summary of a result",
    "warmup": "compile every kernel, as for an image build",
}


def build_parser(chosen: Sequence[str]) -> argparse.ArgumentParser:
    """Only the subcommands among `chosen` are imported and given their arguments."""
    parser = argparse.ArgumentParser(
        prog="bigcomm", description="Find communities in large sparse graphs."
    )
    parser.add_argument("--version", action="version", version=f"bigcomm {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in chosen:
            module = import_module(f"bigcomm.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.add_argument("-v", "--verbose", action="store_true", help="log each stage")
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    parser = build_parser(words[:1])
    args, unknown = parser.parse_known_args(words)
    if unknown:  # argparse would repeat a URL with its keys
        from bigcomm.io.locations import shown

        parser.error(f"unrecognized arguments: {' '.join(map(shown, unknown))}")
    try:
        with _as_a_command(args.verbose):
            args.run(args)
            sys.stdout.flush()
    except BigcommError as error:
        return _fail(str(error), error.exit_code)
    except MemoryError as error:
        return _fail(f"out of memory; set --memory-limit lower. {error}", ResourceError.exit_code)
    except KeyboardInterrupt as stop:
        return _fail("interrupted", 128 + (stop.args[0] if stop.args else signal.SIGINT))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(str(error), ResourceError.exit_code)
    return 0


def _fail(message: str, code: int) -> int:
    with suppress(OSError):  # the terminal may have hung up
        print(f"bigcomm: error: {message}", file=sys.stderr)
    return code


def _interrupt(number: int, _: object) -> None:
    raise KeyboardInterrupt(number)


@contextmanager
def _as_a_command(verbose: bool) -> Iterator[None]:
    """Logs and warnings as plain lines on standard error, and other signals as clean as Ctrl-C."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("bigcomm: %(message)s"))
    logger = logging.getLogger("bigcomm" if verbose else "bigcomm.compile")
    with ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        stack.enter_context(warnings.catch_warnings(action="always", category=BigcommWarning))
        warnings.showwarning = lambda message, *_, **__: print(
            f"bigcomm: warning: {message}", file=sys.stderr
        )
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                stack.callback(signal.signal, number, signal.signal(number, _interrupt))
        yield
