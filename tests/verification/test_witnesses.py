"""Each figure of each result has a witness that can disagree, or a stated reason for none."""

import pkgutil
from dataclasses import fields, is_dataclass, replace
from functools import cache
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irtproof
from irtproof import plain
from irtproof.compare import cases
from irtproof.compare.checks import Check, Unchecked
from irtproof.report.result import Result, result
from irtproof.scales.accuracy_result import Accuracy
from irtproof.verification.results import analyses, check_analysis
from irtproof.witnesses import sequential
from irtproof.witnesses.figures import NO_WITNESS, figures_of, witness_of
from support import banks, decimals

SCREENER = irtproof.example_bank("screener")
RESPONSES = np.random.default_rng(0).integers(2, size=(5, len(cases.POOL)))
FEW = {"examinees": 2_000, "per_point": 1_000}
# With the built-in cases, these fill every field that may be None.
ANALYSES = analyses() | {
    "digits": lambda: irtproof.unreliability_interval(SCREENER, cut=1, digits=6),
    "out of reach": lambda: irtproof.tune(cases.POOL, cut=0, delta=0.8, max_items=4, **FEW),
    "controlled replay": lambda: irtproof.replay(
        cases.POOL, "sprt", RESPONSES, cut=0, max_items=4, max_exposure=0.5, content="area"
    ),
}
WITHOUT_A_WITNESS = {
    "Verification Crosscheck Judgement LogJudgement CodeCheck": "they are checks themselves",
    "CheckedDerivation Topics Proofs Identity CustomModel": "the prover checks them",
    "BankDescription CaseSet": "they list inputs",
    "Emons2007 Thompson2010": "they set their figures beside the published ones",
    "Study": "its cells are the simulations that `audit` checks",
}


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(sequential, "WORK", 0.03)


@cache
def computed(name):
    return ANALYSES[name]()


def findings(found):
    return witness_of(found).findings(found)


def subclasses(kind):
    return [sub for direct in kind.__subclasses__() for sub in (direct, *subclasses(direct))]


def test_every_kind_of_result_has_a_witness_or_a_reason():
    for module in pkgutil.walk_packages(irtproof.__path__, "irtproof."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    kinds = [kind for kind in subclasses(Result) if kind.__module__.startswith("irtproof.")]
    kinds = {kind for kind in kinds if not any(sub in kinds for sub in kind.__subclasses__())}
    excused = {name for names in WITHOUT_A_WITNESS for name in names.split()}
    assert {kind.__name__ for kind in kinds if not kind._witness} == excused
    assert {kind for kind in kinds if kind._witness} == {type(computed(x)) for x in ANALYSES}


def test_the_cases_leave_no_field_empty():
    empty, filled = set(), {"true_bank"}
    for name in ANALYSES:
        for path, value in figures_of(computed(name)):
            (empty if value is None else filled).update(path.split("."))
    assert empty <= filled


@pytest.mark.parametrize("name", ANALYSES)
def test_every_figure_has_a_witness_or_a_reason(name):
    found = findings(computed(name))
    assert [each for each in found if isinstance(each, Check) and not each.ok] == []
    assert [x for x in found if isinstance(x, Unchecked) and "witness" in x.words] == []


def test_a_new_field_is_listed_as_unchecked():
    @result
    class Richer(Accuracy):
        youden: float

    found = Richer(**vars(irtproof.accuracy(SCREENER, cut=1)), youden=0.7).check()
    assert found.unchecked == (Unchecked(("youden",), f"youden, {NO_WITNESS}"),)
    assert "Not checked: youden" in str(found)


def shifted(value, by, kept, path=""):
    """The same result with each double moved a little, and its bracket with it."""
    if isinstance(value, irtproof.Bank | irtproof.Design) or path in kept:
        return value
    if is_dataclass(value):
        names = [each.name for each in fields(value) if not each.name.startswith("_")]
        paths = {x: f"{path}.{x}".lstrip(".") for x in names}
        return replace(value, **{x: shifted(getattr(value, x), by, kept, paths[x]) for x in names})
    if isinstance(value, tuple):
        return tuple(shifted(entry, by, kept, path) for entry in value)
    if path.endswith("brackets"):
        return {name: shifted(ends, by, kept) for name, ends in value.items()}
    is_double = isinstance(value, float) or getattr(value, "dtype", None) == np.float64
    return value + by if is_double else value


@pytest.mark.parametrize(
    "name",
    [
        *("scores", "map", "eap", "summed-score eap", "interval", "accuracy", "cut scores"),
        *("length", "items", "audit", "audit of a true bank"),
    ],
)
def test_a_small_error_in_any_computed_figure_is_caught(name):
    right = computed(name)
    # Limits are bounds, and only tighter ones are wrong. The rest place other figures.
    limits = {"ceiling", "least_error_sum"}
    kept = {"conventions", *witness_of(right).settings.split(), *limits}
    doubles = {
        path
        for path, value in figures_of(right)
        if np.asarray(value).dtype == np.float64 and path not in kept
        if not path.endswith(("brackets", "quadrature_errors"))
    }
    failed = set()
    # Figures that repeat others go along with them, so each depth is moved by itself.
    for depth in range(3):
        unmoved = kept | {path for path in doubles if path.count(".") != depth}
        checks = (x for x in findings(shifted(right, 1e-5, unmoved)) if isinstance(x, Check))
        failed |= {check.figures[0] for check in checks if not check.ok and check.figures}
    assert doubles - failed == set()


@pytest.mark.parametrize(
    ("change", "figure"),
    [
        (lambda x: {"ceiling": x.accuracy - 1e-5}, "ceiling"),
        (lambda x: {"ceiling": x.accuracy + 1e-5}, "ceiling"),
        (lambda x: {"least_error_sum": x.least_error_sum + 1e-6}, "least_error_sum"),
        (lambda x: {"least_error_sum": x.least_error_sum * 0.99}, "least_error_sum"),
        (lambda x: {"promise_kept": not x.promise_kept}, "promise_kept"),
        (lambda x: {"test_could_keep": not x.test_could_keep}, "test_could_keep"),
        (lambda x: {"bank_could_keep": not x.bank_could_keep}, "bank_could_keep"),
    ],
)
def test_a_wrong_limit_or_verdict_is_caught(change, figure):
    right = computed("audit")
    wrong = replace(right, **change(right))
    assert figure in {x.figures[0] for x in findings(wrong) if isinstance(x, Check) and not x.ok}


def test_a_simulation_catches_the_error_that_it_says_it_would():
    right = computed("audit on the lattice")
    (check,) = (x for x in right.check().checks if "cuts.false_pass" in x.figures and x.catches)
    cut = right.cuts[0]
    brackets = {**cut.brackets, "false_pass": np.add(cut.brackets["false_pass"], check.catches)}
    moved = replace(cut, false_pass=cut.false_pass + check.catches, brackets=brackets)
    failed = [x for x in replace(right, cuts=(moved,)).check().checks if not x.ok]
    assert (check.quantity, "plain simulation") in {(x.quantity, x.against) for x in failed}


def test_a_result_without_a_witness_says_so():
    with pytest.raises(irtproof.InputError, match="BankDescription has no cross-check"):
        irtproof.describe_bank(SCREENER).check()


@settings(max_examples=12)
@given(
    banks(4),
    decimals(-1, 1),
    st.sampled_from(["sprt", "glr", "ci"]),
    st.sampled_from(["cut", "estimate", "random"]),
)
def test_a_right_audit_raises_no_alarm(bank, cut, rule, selection):
    options = {"selection": selection, "scale": irtproof.reporting_scale.TRUSTED_THETA}
    found = findings(irtproof.audit(bank, rule, cut=cut, theta=[], **options, **FEW))
    assert [each for each in found if isinstance(each, Check) and not each.ok] == []


@pytest.mark.parametrize("options", [{}, {"forced": "estimate"}, {"curtailment": 0.8}])
def test_what_differs_by_a_rounding_is_a_tie_on_every_route(options):
    bank = irtproof.bank_from_arrays(b=np.linspace(-1.3, 1.5, 15).round(2), a=1, D=1)
    assert irtproof.audit(bank, cut=0.2, delta=0.4, max_items=4, **options).check().ok


def test_curtailment_with_content_balancing_raises_no_alarm():
    assert (
        irtproof.audit(cases.POOL, cut=0, max_items=8, curtailment=0.9, content="area").check().ok
    )


@pytest.mark.parametrize(("examinees", "seed"), [(1, 0), (1, 1), (1, 2), (2, 0), (2, 3), (3, 1)])
def test_the_smallest_samples_pass_their_checks(examinees, seed):
    sample = {"examinees": examinees, "per_point": 1, "seed": seed, "method": "simulate"}
    found = irtproof.audit(cases.POOL, cut=0, max_items=2, theta=[], manual=True, **sample)
    assert [x for x in findings(found) if isinstance(x, Check) and not x.ok] == []


def test_a_witness_that_refuses_a_built_in_case_fails_it(monkeypatch, refusals):
    def refuse(*_):
        raise irtproof.InputError("too large")

    monkeypatch.setattr(plain, "quadrature", refuse)
    checks = check_analysis("case", lambda: computed("accuracy"))
    (failed,) = (check for check in checks if not check.ok)
    assert "beyond their witness (too large)" in failed.where
    assert refusals.pop() in failed.where
