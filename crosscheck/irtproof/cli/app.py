"""The `irtproof` command. A subcommand's module is imported only when it runs."""

import sys
from collections.abc import Sequence
from contextvars import ContextVar
from inspect import Signature
from pathlib import Path
from typing import Any, NamedTuple

from cyclopts import App, Parameter

import irtproof
from irtproof.cli import exits, groups

command_line: ContextVar[Sequence[str]] = ContextVar("command_line", default=())
plugin_files: ContextVar[Sequence[Path]] = ContextVar("plugin_files", default=())


class Command(NamedTuple):
    """`module` has a function of the command's name, whose docstring describes its options."""

    module: str
    summary: str


_SECTIONS = {
    "scoring": groups.BANKS,
    "scales": groups.SHORT_SCALES,
    "auditing": groups.CLASSIFICATION_TESTS,
    "studies": groups.CLASSIFICATION_TESTS,
    "verification": groups.VERIFICATION,
    "oracle": groups.VERIFICATION,
}
COMMANDS = {
    "verify": Command(
        "verification",
        "Prove, cross-check, find the unreliability interval and audit: the main job.",
    ),
    "items": Command("scoring", "Show a bank as it was understood."),
    "scores": Command("scoring", "Show the distribution of the summed score at θ."),
    "estimate": Command("scoring", "Estimate θ from responses, or from each summed score."),
    "interval": Command(
        "scales", "Find whom a fixed-length scale classifies with a given certainty."
    ),
    "accuracy": Command(
        "scales", "Compute Lee's and Rudner's classification accuracy and consistency."
    ),
    "plan": Command(
        "scales", "Find the length, items, cut score or calibration that a test needs."
    ),
    "audit": Command(
        "auditing", "Set a classification test's nominal error rates against its real ones."
    ),
    "tune": Command("auditing", "Find a classification test that meets a target."),
    "replay": Command("auditing", "Run a classification test on real responses."),
    "study": Command("studies", "Run a factorial study of classification tests."),
    "reproduce": Command("studies", "Recompute Emons et al. (2007) or Thompson (2010)."),
    "derive": Command("verification", "Show a machine-checked derivation."),
    "codegen": Command("verification", "Print verified code in Python, C, R or JavaScript."),
    "crosscheck": Command("verification", "Compare the generated, fast and precise routes."),
    "oracle": Command("oracle", "Judge another IRT implementation."),
}


_USUAL_SECTIONS: dict[str, Any] = {
    "group_arguments": groups.START,
    "group_parameters": groups.OWN_OPTIONS,
}


def with_subcommands(name: str) -> App:
    return App(name=name, help=COMMANDS[name].summary, group_commands="Commands", **_USUAL_SECTIONS)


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
        group_commands=groups.ABOUT,
        **_USUAL_SECTIONS,
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, (name, (module, summary)) in enumerate(COMMANDS.items()):
        app.command(
            f"irtproof.cli.{module}:{name}",
            name=name,
            help=summary,
            sort_key=position,
            group=groups.START if name == "verify" else _SECTIONS[module],
        )
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code, one of `exits.Exit`."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    command_line.set(arguments)
    plugin_files.set(())
    return exits.run(lambda: build()(arguments, exit_on_error=False, print_error=False))
