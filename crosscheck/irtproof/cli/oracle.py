"""`irtproof oracle`."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import irtproof
from irtproof import defaults
from irtproof.cli.app import with_subcommands
from irtproof.cli.design_options import USUAL_DESIGN, DesignOptions
from irtproof.cli.options import (
    AS_WRITTEN,
    NO_PLUGINS,
    PLAIN_OUTPUT,
    BankOptions,
    BankPath,
    LowestScore,
    Numeral,
    Offsets,
    Output,
    Plugins,
    ZeroOffsets,
    column_names,
)
from irtproof.report.files import require_writable, write_text
from irtproof.report.progress import show_progress

Seed = Annotated[int | None, Parameter(help="Draw fresh cases, in place of the shipped ones.")]
Quantities = Annotated[
    tuple[str, ...], Parameter(help="Only this quantity, such as information. May be repeated.")
]
Tier = Annotated[Literal["ordinary", "extreme"] | None, Parameter(help="Only this tier.")]
Edges = Annotated[
    tuple[str, ...],
    Parameter(help="Only this edge, such as missing, or none for the numbered cases. Repeatable."),
]
Strict = Annotated[
    bool, Parameter(help="Exit 1 for lost tails too, and do not take the values as rounded.")
]
Precision = Annotated[
    Literal["float64", "float32"] | None,
    Parameter(help="Hold the values to this arithmetic, whatever precision they show."),
]
Tolerance = Annotated[
    Numeral | None, Parameter(help="Hold the values to this absolute error, and to no other.")
]

oracle = with_subcommands("oracle")


@oracle.command(sort_key=0)
def grade(
    table: Annotated[Path, Parameter(help="A bank's columns, then quantity, inputs and value.")],
    /,
    *,
    D: Annotated[
        Numeral | None,
        Parameter(name="--D", help="The constant that multiplies slopes, if not a column."),
    ] = None,
    model: Annotated[
        str | None, Parameter(help="The model of polytomous items, grm or gpcm, if not a column.")
    ] = None,
    columns: Annotated[
        tuple[str, ...], Parameter(metavar="a=NAME,value=NAME", help="The table's own names.")
    ] = (),
    offsets: Offsets = None,
    zero_offsets: ZeroOffsets = None,
    strict: Strict = False,
    precision: Precision = None,
    tolerance: Tolerance = None,
    plugins: Plugins = NO_PLUGINS,
    output: Output = PLAIN_OUTPUT,
) -> int:
    """Judge a table of values that a program has produced."""
    names = column_names(columns)
    judgement = output.show(
        lambda: irtproof.oracle.grade(
            table,
            D=D,
            model=model,
            columns=names,
            offsets=offsets,
            zero_offsets=zero_offsets,
            strict=strict,
            precision=precision,
            tolerance=tolerance,
        ),
        inputs=[table],
    )
    return int(not judgement.ok)


@oracle.command(sort_key=1)
def cases(
    *,
    output: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="Write to this file, not to stdout.")
    ] = None,
    seed: Seed = None,
    quantity: Quantities = (),
    tier: Tier = None,
    edge: Edges = (),
    schema: Annotated[bool, Parameter(help="Write the JSON Schema of a case file.")] = False,
    json: Annotated[bool, Parameter(help="Print the JSON even when it goes to a file.")] = False,
) -> None:
    """Write the case set as JSON: inputs, true values and tolerances."""
    if output:
        require_writable(output)
    with show_progress():
        chosen = (
            None
            if schema
            else irtproof.oracle.cases(seed=seed, quantity=quantity, tier=tier, edge=edge)
        )
    text = chosen.to_json() + "\n" if chosen else irtproof.oracle.schema()
    if output:
        write_text(output, text)
    if json or not output:
        sys.stdout.write(text)
    elif chosen:
        print(chosen)


@oracle.command(sort_key=2)
def run(
    *program: Annotated[str, Parameter(help="After --, the adapter and its arguments.")],
    seed: Seed = None,
    cases: Annotated[Path | None, Parameter(help="Take the cases from this file.")] = None,
    quantity: Quantities = (),
    tier: Tier = None,
    edge: Edges = (),
    timeout: float = defaults.ORACLE_TIMEOUT,
    startup: float = defaults.ORACLE_STARTUP,
    expected: Path | None = None,
    save_expected: Path | None = None,
    junit: Path | None = None,
    strict: Strict = False,
    precision: Precision = None,
    tolerance: Tolerance = None,
    output: Output = PLAIN_OUTPUT,
) -> int:
    """Put the cases to a program, as JSON lines on its stdin and stdout.

    Args:
        timeout: Seconds to wait for each answer.
        startup: Further seconds for the program to start.
        expected: A TOML file of expected failures.
        save_expected: Write this run's failures to such a file.
        junit: Also write JUnit XML to this file.
    """
    # When a CI server ends this command, unwind as for Ctrl-C, so that the program ends too.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        judgement = output.show(
            lambda: irtproof.oracle.run(
                program,
                seed=seed,
                cases=cases,
                quantity=quantity,
                tier=tier,
                edge=edge,
                timeout=timeout,
                startup=startup,
                expected=expected,
                save_expected=save_expected,
                junit=junit,
                strict=strict,
                precision=precision,
                tolerance=tolerance,
            ),
            inputs=[*filter(os.path.isfile, program), cases, expected],
            also_writes=[junit, save_expected],
        )
    finally:
        signal.signal(signal.SIGTERM, before)
    return int(not judgement.ok)


@oracle.command(sort_key=3)
def log(
    bank: BankPath,
    log: Path,
    /,
    *,
    start_theta: Numeral | None = None,
    tolerance: Numeral | None = None,
    lowest_score: LowestScore = 0,
    log_columns: Annotated[tuple[str, ...], Parameter(metavar="item=NAME,se=NAME")] = (),
    csv: Path | None = None,
    design: DesignOptions = USUAL_DESIGN,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> int:
    """Judge what a delivery system did, step by step, from its log.

    Args:
        log: The columns examinee, item and response, then any of theta, se and decision.
        start_theta: The estimate at which the first item is chosen.
        tolerance: How far theta and se may be off, in place of 0.001 and the log's rounding.
        log_columns: The log's own names for its columns.
        csv: Also write each examinee's first departure to this file.
    """

    def compute() -> "irtproof.oracle.LogJudgement":
        items = reading.read(bank)
        options = design.arguments(items)
        options["rule"] = options["rule"] if design.rule or design.design else None
        return irtproof.oracle.log(
            items,
            log,
            start_theta=start_theta,
            tolerance=tolerance,
            lowest_score=lowest_score,
            columns=column_names(log_columns),
            scale=reading.scale,
            **options,
        )

    return int(not output.show(compute, inputs=[bank, log, design.design], csv=csv).ok)
