"""The `pyrtree` command."""

import os
import re
import sys
import traceback
import warnings
from collections.abc import Sequence
from importlib import import_module

from pyrtree.cli.arguments import BAD_INPUT, CRASHED, make_parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    try:
        with warnings.catch_warnings(action="once"):
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            # Imported here, so that --help need not load scikit-learn.
            return int(import_module(f"pyrtree.cli.{options.command}").run(options))
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (ValueError, TypeError, ImportError) as error:
        say(str(error))
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()  # not status 1, which says that R disagrees
        return CRASHED
    return BAD_INPUT


def say(message: str) -> None:
    """One line on standard error, with Python's remedies put as the command line's."""
    message = re.sub(r"the option (\w+)", lambda found: f"--{found[1].replace('_', '-')}", message)
    message = message.replace("declare it with .astype('category')", "list it in --factors")
    message = re.sub(r"(missing .*rop those rows)", r"\1 with --na-omit", message)
    message = message.replace("by rerecord=True", "with --rerecord")
    print("pyrtree:", *message.split(), file=sys.stderr)
