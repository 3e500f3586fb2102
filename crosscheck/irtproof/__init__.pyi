from . import oracle, testing
from .auditing.audit import audit, population_accuracy
from .auditing.design_file import read_design
from .auditing.replay import replay
from .auditing.simulation import simulate
from .auditing.tuning import tune
from .compare.crosscheck import crosscheck
from .datatypes import (
    GLR,
    ILR,
    MISSING,
    SPRT,
    Bank,
    Bayes,
    CheckFailedError,
    ConfidenceInterval,
    Density,
    Design,
    Discrete,
    GradedItem,
    InputError,
    LogisticItem,
    NominalItem,
    Normal,
    PartialCreditItem,
    TunedSPRT,
)
from .files.description import describe_bank
from .files.examples import example_bank
from .files.populations import read_population
from .files.reading import bank_from_arrays, read_bank
from .files.responses import read_responses
from .files.writing import write_bank
from .papers.emons2007 import reproduce_emons2007
from .papers.thompson2010 import reproduce_thompson2010
from .quantities import (
    expected_score,
    first_derivative,
    information,
    kl_information,
    log_likelihood,
    log_probabilities,
    observed_information,
    probabilities,
    score_distribution,
    score_tails,
    second_derivative,
    standard_error,
    total_information,
)
from .report.progress import show_progress
from .scales.accuracy import accuracy
from .scales.cut_table import cut_score_table
from .scales.interval import unreliability_interval
from .scales.planning import plan_items, plan_length
from .scoring.estimates import estimate, summed_score_eap
from .scoring.scores import scores
from .studies.study import study
from .symbolic.code import codegen
from .symbolic.custom import custom_model
from .symbolic.handbook import write_handbook
from .symbolic.identity import check_identity
from .symbolic.topics import derive, prove
from .verification import verify

__version__: str

__all__ = [
    "GLR",
    "ILR",
    "MISSING",
    "SPRT",
    "Bank",
    "Bayes",
    "CheckFailedError",
    "ConfidenceInterval",
    "Density",
    "Design",
    "Discrete",
    "GradedItem",
    "InputError",
    "LogisticItem",
    "NominalItem",
    "Normal",
    "PartialCreditItem",
    "TunedSPRT",
    "accuracy",
    "audit",
    "bank_from_arrays",
    "check_identity",
    "codegen",
    "crosscheck",
    "custom_model",
    "cut_score_table",
    "derive",
    "describe_bank",
    "estimate",
    "example_bank",
    "expected_score",
    "first_derivative",
    "information",
    "kl_information",
    "log_likelihood",
    "log_probabilities",
    "observed_information",
    "oracle",
    "plan_items",
    "plan_length",
    "population_accuracy",
    "probabilities",
    "prove",
    "read_bank",
    "read_design",
    "read_population",
    "read_responses",
    "replay",
    "reproduce_emons2007",
    "reproduce_thompson2010",
    "score_distribution",
    "score_tails",
    "scores",
    "second_derivative",
    "show_progress",
    "simulate",
    "standard_error",
    "study",
    "summed_score_eap",
    "testing",
    "total_information",
    "tune",
    "unreliability_interval",
    "verify",
    "write_bank",
    "write_handbook",
]
