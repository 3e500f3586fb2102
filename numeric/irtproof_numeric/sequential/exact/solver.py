"""The operating characteristic of a design, by whichever exact algorithm suits it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.score_rules import Multistage
from irtproof_numeric.data.true_model import TrueModel, has_testlets, items_alone
from irtproof_numeric.sequential.exact import enumeration
from irtproof_numeric.sequential.exact.endings import Endings, by_ending
from irtproof_numeric.sequential.exact.lattice import Lattice
from irtproof_numeric.sequential.exact.mixture import Mixture
from irtproof_numeric.sequential.exact.multistage import Routes
from irtproof_numeric.sequential.exact.outcomes import Outcomes, Tolerance
from irtproof_numeric.sequential.exact.walk import in_order, is_walk, walk_of
from irtproof_numeric.sequential.selection import full_test
from irtproof_numeric.true_responses import by_knowledge

Algorithm: TypeAlias = Literal["score", "ratio", "lattice", "paths", "panel"]
Model: TypeAlias = Lattice | enumeration.StateGraph | Endings | Routes | Mixture

TOLERANCE = 2e-4


@dataclass(frozen=True)
class Solver:
    """A design made ready, so that its outcomes can be asked for at any θ."""

    algorithm: Algorithm
    model: Model
    design: Design
    attempts: int = 1

    def outcomes(self, theta: ArrayLike, tolerance: float) -> Outcomes:
        """Of one attempt."""
        return self.model.outcomes(np.asarray(theta, dtype=np.float64), Tolerance.of(tolerance))


def exact_solver(
    bank: Bank, design: Design, *, true_bank: Bank | None = None, algorithm: Algorithm | None = None
) -> Solver | None:
    """The first algorithm that applies, or the one named; None if there is none.

    Responses come from `true_bank`, whose items match those of `bank` by position.
    """
    if isinstance(design.rule, Multistage):
        return Solver("panel", Routes(bank, design, true_bank), design)
    if isinstance(true_bank, TrueModel):
        return _mixed(bank, design, true_bank, algorithm)
    if design.has_user_code:
        endings = by_ending(bank, design, true_bank) if algorithm in (None, "paths") else None
        return Solver("paths", endings, design) if endings else None
    if design.why_order_varies:
        return None
    test, plain, truth = in_order(bank, design, true_bank)
    walk = walk_of(test, plain) if is_walk(design) else None
    builders: dict[Algorithm, Callable[[], Model | None]] = {
        "score": lambda: enumeration.by_score(test, plain, truth),
        "ratio": lambda: enumeration.by_ratio(walk, truth) if walk else None,
        "lattice": lambda: Lattice(walk.with_clear_bounds(), truth) if walk else None,
        "paths": lambda: enumeration.by_path(test, plain, truth),
    }
    for name in (algorithm,) if algorithm else builders:
        if model := builders[name]():
            return Solver(name, model, design)
    return None


def _mixed(
    bank: Bank, design: Design, truth: TrueModel, algorithm: Algorithm | None
) -> Solver | None:
    if has_testlets(truth):
        return None
    parts = []
    for share, items in by_knowledge(truth):
        solver = exact_solver(bank, design, true_bank=items_alone(items), algorithm=algorithm)
        if solver is None:
            return None
        algorithm = solver.algorithm
        parts.append((share, solver.model))
    assert algorithm
    return Solver(algorithm, Mixture(parts, truth, full_test(bank, design, truth)), design)


def required_solver(
    bank: Bank, design: Design, *, true_bank: Bank | None = None, algorithm: Algorithm | None = None
) -> Solver:
    if solver := exact_solver(bank, design, true_bank=true_bank, algorithm=algorithm):
        return solver
    reason = f"{algorithm} does not apply" if algorithm else why_not_exact(design, true_bank)
    raise InputError(f"there is no exact result, so simulate: {reason}")


def why_not_exact(design: Design, true_bank: Bank | None = None) -> str:
    """The reason, for a design that `exact_solver` has no algorithm for."""
    if has_testlets(true_bank):
        return "the responses in a testlet depend on one another"
    if design.has_user_code:
        code = f"rule {design.rule.name}" if design.rule.is_users else f"selector {design.selector}"
        return design.why_order_is_random or (
            f"the {code} may use every response, and the test can have too many response patterns"
            f" (over {enumeration.PATHS:,}) to follow one by one"
        )
    if design.why_order_varies:
        return design.why_order_varies
    if len(design.rule.cuts) > 1:
        needs = "several cuts need"
    elif is_walk(design) or design.forced != "estimate":
        needs = f"the rule {design.rule.name} needs"
    else:
        needs = "a decision forced by the estimate needs"
    return (
        f"{needs} more of the responses than one log ratio, and the test has too many response"
        f" strings (over {enumeration.PATHS:,}) to follow one by one or by their summed score"
    )


def operating_characteristic(
    bank: Bank,
    design: Design,
    theta: ArrayLike,
    *,
    tolerance: float = TOLERANCE,
    true_bank: Bank | None = None,
    algorithm: Algorithm | None = None,
) -> Outcomes:
    """How the test ends at each θ. A bracket on P(pass) narrows to `tolerance` where it can."""
    solver = required_solver(bank, design, true_bank=true_bank, algorithm=algorithm)
    return solver.outcomes(theta, tolerance)
