"""Loading users' models, rules, selectors and populations from a file, and finding them by name."""

import inspect
import sys
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import ModuleType
from typing import Any

from irtproof.departures.keywords import KEYWORDS
from irtproof.files import custom_models
from irtproof.report.result import plain
from irtproof_numeric.data.continuous import is_scipy
from irtproof_numeric.data.design import SELECTIONS, Design
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import as_number
from irtproof_numeric.data.population import POPULATIONS, Population, as_population
from irtproof_numeric.data.rules import Rule, TunedSPRT
from irtproof_numeric.data.score_rules import NAMED_RULES
from irtproof_numeric.data.user_code import UserFunction, failing_line

BUILT_IN = (*NAMED_RULES.values(), TunedSPRT)
LOADED_RULES: dict[str, type[Rule]] = {}
LOADED_SELECTORS: dict[str, UserFunction] = {}
LOADED_POPULATIONS: dict[str, object] = {}

# Discrete ones too, so that naming one is refused with its cause.
_DISTRIBUTIONS = (
    "rv_frozen",
    "rv_histogram",
    "UnivariateDistribution",
    "ContinuousDistribution",
    "Mixture",
)

# A rule's own fields share one namespace with these keywords, conventions and columns of a study.
_TAKEN = {
    *Design.__dataclass_fields__.keys() - {"estimator", "prior"},  # as the rule bayes has a prior
    *KEYWORDS,
    *("bank", "responses", "population", "mean", "sd", "scale", "nominal", "ties"),
    *("method", "theta", "certainty", "tolerance", "examinees", "per_point", "seed", "cut_score"),
    *("accuracy", "false_pass_cost", "free_standard", "lowest_score", "prior_mean", "prior_sd"),
    *("mean_length", "forced_share", "false_pass", "false_fail", "name"),
}


def load_plugin(*paths: str | Path) -> None:
    """Run these Python files, so that files and options can name what they define.

    That is each model from `custom_model`, each subclass of `Rule`, as a selector each function
    whose one required parameter is `history`, and each population or frozen SciPy distribution.
    What starts with _ is left out. A name that an earlier call loaded is replaced.
    """
    origins: dict[tuple[str, str], tuple[Any, Path]] = {}
    for path in {Path(path).resolve(): Path(path) for path in paths}.values():
        found = list(_definitions(_run(path)))
        if not found:
            raise InputError(
                f"the plug-in {path} defines no model from custom_model, no subclass of Rule, no"
                " selector, which is a function of `history`, and no population, such as a frozen"
                " SciPy distribution"
            )
        for role, name, value in found:
            first, origin = origins.setdefault((role, name.lower()), (value, path))
            if first is not value:
                files = " and ".join(map(str, dict.fromkeys([origin, path])))
                raise InputError(f"two {role}s in {files} are named {name}; rename one")
            if name.lower() in {"rule": (*NAMED_RULES, "tuned"), "selector": SELECTIONS}.get(
                role, ()
            ):
                raise InputError(f"in {path}, {name} is the name of a built-in {role}; rename it")
    for (role, name), (value, _) in origins.items():
        if role == "model":
            custom_models.register(value)
        elif role == "rule":
            LOADED_RULES[name] = value
        elif role == "population":
            LOADED_POPULATIONS[name] = value
        else:
            LOADED_SELECTORS[name] = UserFunction(role, name, value)


def _run(path: Path) -> dict[str, Any]:
    """From the source, as cached bytecode can miss an edit that was made within a second."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the plug-in {path}: {error.strerror}") from None
    module = ModuleType(f"irtproof-plugin-{path.stem}")
    module.__file__, folder = str(path), str(path.resolve().parent)
    sys.modules[module.__name__] = module  # dataclasses and pickle look for it there
    sys.path.append(folder)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        line = failing_line(error, str(path)) or getattr(error, "lineno", None) or 1
        fault = f"{type(error).__name__}: {error}"
        raise InputError(f"the plug-in {path}, line {line}, raised {fault}") from error
    finally:
        sys.path.remove(folder)
    return vars(module)


def _definitions(namespace: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """The role, name and value of each."""
    # Only a file that has imported this module can hold a model, and importing it is slow.
    model_type = getattr(sys.modules.get("irtproof.symbolic.custom"), "CustomModel", ())
    for name, value in namespace.items():
        if name.startswith("_"):
            continue
        if isinstance(value, model_type):
            yield "model", value.name, value
        elif isinstance(value, type):
            if issubclass(value, Rule) and value not in (Rule, *BUILT_IN):
                yield "rule", value.name, value
        elif type(value) in POPULATIONS.values() or is_scipy(value, *_DISTRIBUTIONS):
            yield "population", name, value
        elif _required_parameters(value) == ["history"]:
            yield "selector", name, value


def _required_parameters(value: Any) -> list[str]:
    try:
        parameters = inspect.signature(value).parameters
    except (TypeError, ValueError):  # it is no function, or a compiled one
        return []
    return [name for name, parameter in parameters.items() if parameter.default is parameter.empty]


def rule_named(name: object) -> type[Rule]:
    rules = NAMED_RULES | LOADED_RULES
    return rules[_known("the rule", name, [*rules])]


def selection_named(name: str) -> str | UserFunction:
    known = _known("selection", name, [*SELECTIONS, *LOADED_SELECTORS])
    return LOADED_SELECTORS.get(known, known)


def population_named(name: str) -> Population:
    if not LOADED_POPULATIONS:
        raise InputError(
            f"no plug-in defines a population, so there is none named {name!r}. Load a file with"
            " --plugin that has a line such as `heavy = scipy.stats.t(5)`"
        )
    return as_population(LOADED_POPULATIONS[_known("the population", name, [*LOADED_POPULATIONS])])


def _known(what: str, name: object, names: list[str]) -> str:
    if not (isinstance(name, str) and name.lower() in names):
        raise InputError(
            f"{what} must be one of {', '.join(names)}; got {name!r}. For one of your own, load its"
            " file with --plugin"
        )
    return name.lower()


def construct(kind: type[Rule], fields: dict[str, Any]) -> Rule:
    """A rule of this type. An error in a user's `__post_init__` is named as theirs."""
    if kind.__post_init__.__module__ == Rule.__module__:
        return kind(**fields)
    own_check = UserFunction("rule", kind.name, kind.__post_init__)
    try:
        return kind(**fields)
    except Exception as error:
        raise own_check.blamed(error) from error


def as_declared(kind: type[Rule], name: str, value: Any) -> Any:
    """Text from a command line, or a number from a study file, as the field's declared type."""
    field = kind.__dataclass_fields__[name]
    declared = str(getattr(field.type, "__name__", field.type)).removesuffix(" | None")
    if isinstance(value, list | tuple):
        return type(value)(float(x) if isinstance(x, Decimal) else x for x in value)
    if not isinstance(value, str | Decimal) or declared == "str":
        return value
    if declared == "bool":
        require_choice(name, str(value).lower(), ("true", "false"))
        return str(value).lower() == "true"
    if declared.lower().startswith(("tuple", "list", "sequence")):
        return tuple(float(as_number(name, x)) for x in str(value).split(","))
    if declared.startswith("Literal"):
        return value
    number = as_number(name, value)
    if declared == "int" and number != int(number):
        raise InputError(f"{name} must be a whole number; got {value}")
    return {"int": int, "Decimal": Decimal, "Fraction": Fraction}.get(declared, float)(number)


def require_usable(rule: Rule) -> None:
    """Refuse a user's rule that a result could not tell from another, or could not state."""
    if rule.name.lower() in (*NAMED_RULES, "tuned"):
        raise InputError(f"{rule.name} is the name of a built-in rule; give yours another")
    for name in rule.own_options():
        if name in _TAKEN:
            raise InputError(
                f"the rule {rule.name} has a field {name}, as irtproof does; rename it"
            )
        try:
            plain(getattr(rule, name))
        except AttributeError:
            raise InputError(
                f"the field {name} of the rule {rule.name} must hold numbers or text, so that"
                " results can state it"
            ) from None
