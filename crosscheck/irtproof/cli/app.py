"""The `irtproof` command. A subcommand's module is imported only when it runs."""

import sys
from collections.abc import Sequence
from inspect import Signature

from cyclopts import App, Parameter

import irtproof
from irtproof.cli import exits
from irtproof.cli.options import command_line

COMMANDS = {
    "verify": "Prove, cross-check, find the unreliability interval and audit: the main job.",
    "items": "Show a bank as it was understood.",
    "scores": "Show the distribution of the summed score at θ.",
    "estimate": "Estimate θ from responses, or from each summed score.",
    "interval": "Find whom a fixed-length scale classifies with a given certainty.",
    "accuracy": "Compute Lee's and Rudner's classification accuracy and consistency.",
    "plan": "Find the length, the items or the cut score that a scale needs.",
    "audit": "Set a classification test's nominal error rates against its real ones.",
    "tune": "Find a classification test that meets a target.",
    "replay": "Run a classification test on real responses.",
    "study": "Run a factorial study of classification tests.",
    "reproduce": "Recompute Emons et al. (2007) or Thompson (2010).",
    "derive": "Show a machine-checked derivation.",
    "codegen": "Print verified code in Python, C, R or JavaScript.",
    "crosscheck": "Compare the generated, fast and precise routes.",
    "oracle": "Judge another IRT implementation.",
}


def _default_in_words(default: object) -> str | None:
    if default is None or default is False or default is Signature.empty:
        return None
    return ", ".join(map(str, default if isinstance(default, tuple) else [default])) or None


def build() -> App:
    app = App(
        name="irtproof",
        help=irtproof.__doc__,
        version=irtproof.__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=_default_in_words),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"irtproof.cli.{name}:command", name=name, help=summary, sort_key=position)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code, one of `exits.Exit`."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    command_line.set(arguments)
    return exits.run(lambda: build()(arguments, exit_on_error=False, print_error=False))
