"""The stopping rules. Every module here gives its `PROCEDURES`, by the type of the rule."""

from importlib import import_module
from pkgutil import iter_modules

from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.procedure import Procedure

PROCEDURES: dict[type[Rule], Procedure] = {}
for _module in iter_modules(__path__, f"{__name__}."):
    PROCEDURES |= import_module(_module.name).PROCEDURES


def procedure_of(rule: Rule) -> Procedure:
    if type(rule) not in PROCEDURES:
        known = ", ".join(kind.__name__ for kind in PROCEDURES)
        raise InputError(
            f"{type(rule).__name__} is not a known rule; the rules are {known}. One of your own"
            " derives from Rule, not from these, and has statistic(history, cut) and bounds(n)"
        )
    return PROCEDURES[type(rule)]


def is_log_ratio(rule: Rule) -> bool:
    return not rule.is_users and procedure_of(rule).is_log_ratio
