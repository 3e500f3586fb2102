"""The oracle finds what is known to be wrong in published packages, and little else."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import irtproof
from irtproof import GradedItem, LogisticItem, oracle, read_bank
from irtproof.oracle.answers import as_answer
from irtproof.oracle.faults import FAULTS
from irtproof.oracle.grading import Case
from irtproof.oracle.precision import Standard
from irtproof.oracle.questions import Question
from irtproof.oracle.reference_values import true_values
from irtproof.oracle.running import judge_answers
from oracle.delivery_system import IDS, A, B, C
from support import ROOT, reference

EDGES = ("none", "usual", "missing-all-lowest", "steep", "wide-prior", "thousands")
EDGES += ("above-the-range", "below-the-range", "one-item", "all-highest")


ALSO_TRUE = {"clamp", "logit-clamp", "integral-cut-off"}


def python_adapter(package, version):
    try:
        installed = importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        installed = ""
    if not installed.startswith(version):
        pytest.skip(f"the findings are about {package} {version}")
    return [sys.executable, ROOT / "adapters" / f"{package}_adapter.py"]


def node_adapter():
    check = "process.exit(require('@bdelab/jscat/package.json').version !== '5.2.3' ? 1 : 0)"
    if (
        not shutil.which("node")
        or subprocess.run(["node", "-e", check], capture_output=True).returncode
    ):
        pytest.skip("the findings are about jsCAT 5.2.3, which Node does not find")
    return ["node", ROOT / "adapters" / "jscat_adapter.js"]


def r_adapter():
    """Any Rscript on PATH will do, so that a conda environment can follow the system's R."""
    check = "invisible(packageVersion('jsonlite')); cat(format(packageVersion('mirt')))"
    for rscript in filter(None, (shutil.which("Rscript", path=x) for x in os.get_exec_path())):
        found = subprocess.run([rscript, "-e", check], capture_output=True, text=True)
        if found.stdout.startswith("1.46"):
            return [rscript, ROOT / "adapters" / "mirt_adapter.R"]
    pytest.skip("the findings are about R's mirt 1.46, which no Rscript on PATH has")


@pytest.mark.parametrize(
    ("adapter", "kinds", "faults"),
    [
        (
            lambda: python_adapter("catsim", "0.21"),
            ["information/2PL", "ml/3PL"],
            {"exception", "local-maximum"},
        ),
        (
            lambda: python_adapter("mirt", "1.2"),
            ["information/GRM", "log_likelihood/GPCM", "ml/3PL"],
            {"small-terms-dropped", "clamp", "local-maximum"},
        ),
        (lambda: python_adapter("scipy", "1.17"), ["upper_tail/2PL"], {"complement"}),
        (
            r_adapter,
            ["information/GPCM", "ml/3PL", "wle/3PL"],
            {"negative", "local-maximum", "jeffreys-mode"},
        ),
        (lambda: python_adapter("girth", "0.8"), ["ml/2PL"], {"missing-flips-sign"}),
        (
            lambda: python_adapter("adaptivetesting", "1.1.4"),
            ["map/2PL", "ml/2PL"],
            {"range-ignored", "underflow"},
        ),
        (
            lambda: python_adapter("catpie", "0.2"),
            ["ml/3PL", "eap/2PL"],
            {"local-minimum", "coarse-grid"},
        ),
        (node_adapter, ["information/4PL", "eap/2PL"], {"d-ignored", "underflow"}),
    ],
    ids=["catsim", "mirt", "scipy", "R mirt", "girth", "adaptivetesting", "catpie", "jsCAT"],
)
def test_faults_of_real_packages_are_found(adapter, kinds, faults, tmp_path):
    shipped = oracle.cases(quantity=[kind.partition("/")[0] for kind in kinds], edge=EDGES)
    wanted = tuple(case for case in shipped.cases if case.id.startswith(tuple(kinds)))
    replace(shipped, cases=wanted).write(tmp_path / "cases.json")
    found = oracle.run(adapter(), cases=tmp_path / "cases.json", timeout=30, startup=60)
    assert {diagnosis.fault for diagnosis in found.diagnoses} >= faults
    assert {x.fault for x in found.diagnoses} & {x.name for x in FAULTS} <= faults | ALSO_TRUE


def simulated_bank():
    """As irtproof has it, and as the columns a, b and c. Neither package has a D."""
    slopes = 1.702 * A
    return read_bank({"id": IDS, "D": [1] * len(IDS), "a": slopes, "b": B, "c": C}), (slopes, B, C)


def as_log(tests):
    rows = [
        (k, IDS[j], *rest) for k, test in enumerate(tests) for j, *rest in zip(*test, strict=True)
    ]
    return dict(
        zip(["examinee", "item", "response", "theta"], zip(*rows, strict=True), strict=True)
    )


def test_log_of_catsim_follows_its_design():
    python_adapter("catsim", "0.21")
    from catsim import ItemBank, estimation, initialization, selection, simulation, stopping

    bank, columns = simulated_bank()
    run = simulation.Simulator(ItemBank(np.c_[*columns, np.ones(len(bank))]), np.linspace(-1, 1, 8))
    run.simulate(
        initialization.FixedPointInitializer(0),
        selection.MaxInfoSelector(),
        estimation.NumericalSearchEstimator(),
        stopping.MinErrorStopper(0.4, min_items=5, max_items=15),
    )
    estimates = [history[1:] for history in run.estimations]
    log = as_log(zip(run.administered_items, run.response_vectors, estimates, strict=True))
    design = {"min_items": 5, "max_items": 15, "start_theta": 0}
    assert [oracle.log(bank, log, stop_se=x, **design).ok for x in (0.4, 0.45)] == [True, False]


def test_log_of_mirt_departs_by_its_coarse_grid():
    python_adapter("mirt", "1.2")
    import mirt
    from mirt.cat import CATEngine

    bank, (a, b, c) = simulated_bank()
    model = mirt.ThreeParameterLogistic(len(bank))
    model.set_parameters(discrimination=a, difficulty=b, guessing=c)._is_fitted = True
    runs = map(CATEngine(model, max_items=15, seed=1).run_simulation, (-1.0, 0.0, 1.0))
    log = as_log((x.items_administered, x.responses.tolist(), x.theta_history) for x in runs)
    found = oracle.log(bank, log, estimator="eap", selection="estimate")
    (cause,) = found.aspects["estimate"].causes
    assert (cause.explanation, found.aspects["item"].departures) == (
        "integrates over only 21 Gauss-Hermite points",
        0,
    )


@pytest.mark.parametrize("estimator", ["eap", "map"])
def test_our_engine_gives_the_tests_that_mirt_gives_on_a_fine_grid(estimator):
    python_adapter("mirt", "1.2")
    import mirt
    from mirt.cat import CATEngine

    _, (a, b, _) = simulated_bank()
    bank = irtproof.bank_from_arrays(a=a, b=b, D=1)
    model = mirt.TwoParameterLogistic(len(bank))
    model.set_parameters(discrimination=a, difficulty=b)._is_fitted = True
    lengths = {"min_items": 3, "max_items": 20}
    theirs = CATEngine(
        model, scoring_method=estimator.upper(), se_threshold=0.42, n_quadpts=201, seed=1, **lengths
    )
    runs = [theirs.run_simulation(theta) for theta in np.linspace(-2, 2, 9)]
    responses = np.zeros((len(runs), len(bank)))
    for row, run in zip(responses, runs, strict=True):
        row[run.items_administered] = run.responses
    design = {"cut": 0.3, "stop_se": 0.42, "selection": "estimate", "estimator": estimator}
    ours = irtproof.replay(bank, "se", responses, **design, **lengths)
    assert len(set(ours.length.tolist())) > 2
    assert ours.decision.tolist() == [run.theta >= 0.3 for run in runs]
    for name, run in zip(ours.examinee, runs, strict=True):
        assert ours.trace(name).items == [bank.ids[j] for j in run.items_administered]


def causes(judgement):
    return judgement.verdict, [d.fault for d in judgement.diagnoses if d.smallest.status == "wrong"]


def judged(answered):
    """Questions with a peer's stored answers, at a tolerance that suits a long test."""
    cases = []
    for n, (question, _) in enumerate(answered):
        truth = true_values(question)
        tolerance = [1e-12] * len(truth)
        cases.append(Case(id=str(n), question=question, truth=truth, stated_tolerance=tolerance))
    answers = [as_answer(values) for _, values in answered]
    chosen = oracle.CaseSet(seed=0, cases=tuple(cases))
    return causes(judge_answers("peer", chosen, answers, standard=Standard(), expected=()))


def catr_parameters(model, row):
    if model == "4PL":
        return dict(zip("abcd", row, strict=True))
    if model == "RSM":
        row = [row[0] + delta for delta in row[1:]]
    a, *steps = [1, *row] if model in ("PCM", "RSM") else row
    return {"a": a, **{f"b{k}": b for k, b in enumerate(steps, 1)}}


CATR = reference("peers/catR_Pi_Ii.json")


@pytest.mark.parametrize(
    "case",
    [x for x in CATR["cases"] if x["model"] != "NRM"],
    ids=lambda x: f"{x['model']}-{x['D']}",
)
def test_catr_is_wrong_exactly_where_it_is_known_to_be(case):
    rows = []
    for t, theta in enumerate(CATR["theta"]):
        for j, row in enumerate(case["items"]):
            item = {"model": case["model"], "D": case["D"], **catr_parameters(case["model"], row)}
            for quantity, key in (
                ("probability", "P"),
                ("derivative", "dP"),
                ("information", "info"),
            ):
                value = case[key][t][j]
                value = value[1] if isinstance(value, list) else value
                rows.append(
                    item | {"quantity": quantity, "theta": theta, "category": 1, "value": value}
                )
    verdict, faults = causes(oracle.grade({name: [row[name] for row in rows] for name in rows[0]}))
    assert (verdict == "wrong") == bool(case["peer_defect"])
    assert faults == (["D-squared-missing"] if case["peer_defect"] else [])


@pytest.mark.parametrize(
    ("method", "position", "faults"),
    [
        ("lee", 0, []),
        ("lee", 4, ["D-1.7"]),
        ("rudner", 0, []),
        ("rudner", 2, ["one-minus-c-squared"]),
    ],
)
def test_cacirt_classification(method, position, faults):
    stored = reference("peers/cacIRT_class.json")
    case = stored[method][position]
    items = tuple(
        LogisticItem(id=str(j), D=float(case["D"]), a=a, b=b, c=0 if case.get("c_zeroed") else c)
        for j, (a, b, c) in enumerate(stored["items"])
    )
    cut = {"cut_score" if method == "lee" else "cut": float(case["cuts"][0])}
    answered = [
        (
            Question(
                quantity=method, items=items, nodes=(stored["nodes"][n],), weights=(1,), **cut
            ),
            [case["cond_accuracy"][n][0], case["cond_consistency"][n][0]],
        )
        for n in (14, 23)
    ]
    assert bool(faults) == bool(case["peer_defect"])
    assert judged(answered) == ("wrong" if faults else "accurate", faults)


@pytest.mark.parametrize("clamped", [True, False])
def test_cacirt_graded_score_distribution(clamped):
    stored = reference("peers/cacIRT_score_dist.json")
    case = stored["gen_rec_raw"]
    items = tuple(GradedItem(id=str(j), D=1, a=a, b=b) for j, (a, *b) in enumerate(case["items"]))
    answered = [
        (Question(quantity="score_distribution", items=items, theta=theta), pmf)
        for theta, pmf, flag in zip(stored["theta"], case["pmf"], case["clamped"], strict=True)
        if flag == clamped
    ]
    assert judged(answered) == (("wrong", ["clamp"]) if clamped else ("accurate", []))
