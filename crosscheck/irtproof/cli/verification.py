"""The commands that check the mathematics: verify, crosscheck, derive and codegen."""

from pathlib import Path

import irtproof
from irtproof import defaults
from irtproof.cli.design_options import USUAL_DESIGN, DesignOptions
from irtproof.cli.options import (
    AS_WRITTEN,
    NO_PLUGINS,
    PLAIN_OUTPUT,
    USUAL_ANALYSIS,
    USUAL_CERTAINTY,
    Analysis,
    BankOptions,
    BankPath,
    Certainties,
    LowestScore,
    Numeral,
    Output,
    Plugins,
    Ties,
)
from irtproof_numeric.data.errors import InputError


def verify(
    bank: BankPath | None = None,
    /,
    *,
    certainty: Certainties = (USUAL_CERTAINTY,),
    ties: Ties = "pass",
    lowest_score: LowestScore = 0,
    seed: int = 0,
    design: DesignOptions = USUAL_DESIGN,
    analysis: Analysis = USUAL_ANALYSIS,
) -> int:
    """
    Args:
        seed: The seed of the audit, if it has to simulate.
    """

    def compute() -> "irtproof.Verification":
        items = analysis.reading.read_if_given(bank)
        return irtproof.verify(
            items,
            **design.arguments(items or irtproof.example_bank("certification")),
            certainty=certainty,
            ties=ties,
            lowest_score=lowest_score,
            **analysis.setting(),
            seed=seed,
        )

    inputs = [bank, analysis.population.nodes, design.design, design.panel]
    return 0 if analysis.output.show(compute, inputs=inputs).ok else 1


def crosscheck(
    bank: BankPath | None = None,
    /,
    *,
    cut: Numeral | None = None,
    most_items: int = defaults.CROSSCHECK_MOST_ITEMS,
    reading: BankOptions = AS_WRITTEN,
    output: Output = PLAIN_OUTPUT,
) -> int:
    """
    Args:
        cut: Where the bank's classifications are checked; θ = 0 if left out.
        most_items: Of a larger bank, check this many items, evenly spaced.
    """
    outcome = output.show(
        lambda: irtproof.crosscheck(
            reading.read_if_given(bank), cut=cut, scale=reading.scale, most_items=most_items
        ),
        inputs=[bank],
    )
    return 0 if outcome.ok else 1


def derive(
    topic: str | None = None,
    /,
    *,
    items: int | None = None,
    categories: int | None = None,
    latex: bool = False,
    notebook: Path | None = None,
    plugins: Plugins = NO_PLUGINS,
    output: Output = PLAIN_OUTPUT,
) -> int:
    """
    Args:
        topic: The derivation to show, or a model such as ogive. With none, list them; --html and
            --latex then give the whole course. For --notebook, a chapter's number.
        items: The number of items to prove it for.
        categories: The number of categories in each item.
        latex: Print a LaTeX document.
        notebook: Write the chapter to this file, as a Jupyter notebook that marks its exercises.
    """
    if notebook is not None:
        if latex or output != PLAIN_OUTPUT or (items, categories) != (None, None):
            raise InputError("--notebook takes a chapter's number, and no other option")
        with irtproof.show_progress():
            irtproof.write_notebook(topic or "none", notebook)
        print(f"Wrote Chapter {topic} to {notebook}.")
        return 0
    if not latex:
        shown = output.show(lambda: irtproof.derive(topic, items=items, categories=categories))
    elif output != PLAIN_OUTPUT:
        raise InputError("--latex cannot be combined with --json, --html or another output option")
    else:
        with irtproof.show_progress():
            shown = irtproof.derive(topic, items=items, categories=categories)
            document = shown.to_latex()
        print(document, end="")
    return 0 if getattr(shown, "ok", True) else 1


def codegen(
    *,
    language: str = "python",
    model: str | None = None,
    categories: int | None = None,
    plugins: Plugins = NO_PLUGINS,
) -> None:
    """
    Args:
        language: python, c, r or javascript.
        model: Only this model: ogive, CLL, LPE, 5PL, sequential or one from --plugin.
        categories: The number of categories, for the sequential model.
    """
    print(irtproof.codegen(language, model=model, categories=categories), end="")
