"""A classification test in full: its rule, its length and how it chooses items."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import Number, NumberLike, as_number, as_probability, show
from irtproof_numeric.data.options import ONLY_STOPS, option
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal
from irtproof_numeric.data.rules import Bayes, FixedLength, Rule, RuleKeywords
from irtproof_numeric.data.score_rules import NAMED_RULES, Multistage, SummedScore
from irtproof_numeric.data.user_code import UserFunction, name_of

Forced: TypeAlias = Literal["midpoint", "sign", "estimate"]
EstimatorName: TypeAlias = Literal["ml", "wle", "map", "eap"]

UNUSED_PRIOR = (
    "the prior belongs to the rule bayes, the estimators map and eap, and the selection posterior"
    " alone"
)


class Selection(NamedTuple):
    """A way to choose items. Each route has a table of the merit that it ranks them by."""

    needs_estimate: bool = False
    is_random: bool = False


SELECTIONS = {
    "cut": Selection(),
    "kl": Selection(),
    "order": Selection(),
    "estimate": Selection(needs_estimate=True),
    "nearest-cut": Selection(needs_estimate=True),
    "posterior": Selection(needs_estimate=True),
    "random": Selection(is_random=True),
}


class DesignKeywords(RuleKeywords, total=False):
    """The options of `Rule` and `Design`. None means that the option was left out."""

    estimator: str | None
    prior: Normal | None
    min_items: int | None
    max_items: int | None
    forced: str | None
    curtailment: NumberLike | None
    selection: str | Callable[[Any], Any] | None
    content: str | None
    content_shares: Mapping[str, NumberLike] | None
    randomesque: int | None
    max_exposure: NumberLike | None


@dataclass(frozen=True, kw_only=True)
class Design:
    """From `min_items` on, the test stops when exactly one category is settled.

    Category k is settled when, on the present statistics, the cut below it says "above" and the
    cut above it says "below". With one cut, category 0 is fail and 1 is pass.

    forced: at `max_items`, if nothing is settled, a cut that has crossed no bound says "above"
        when its statistic is ≥ the bounds' mean (`midpoint`) or ≥ 0 (`sign`), or when the
        estimate is ≥ the cut (`estimate`). The category is the number of cuts that say "above".
        If left out, it is the rule's `default_forcing`.
    curtailment: γ in (0.5, 1], after Finkelman (2008). Let S be ℓ(θ₂) − ℓ(θ₁) at `max_items`, and
        C be 0 for `sign` and `estimate`, or else the mean of Wald's bounds (a tuned rule's last).
        From `min_items` on, where the rule would go on, pass if S ≥ C is certain, and fail if
        S < C is. For γ < 1 also pass if the present ratio is ≥ C and P(S ≥ C | θ₁) ≥ γ, and fail
        if it is < C and P(S < C | θ₂) ≥ γ, taking the sum of the remaining steps as normal.
    selection: by Fisher information at the `cut`, or by the Kullback-Leibler information
        E[ℓ(θ₂) − ℓ(θ₁) | θ₂] (`kl`), each summed over the cuts, equal values in bank order; in
        bank `order`; by information at the current `estimate` or at the `nearest-cut` to it; by
        information averaged over the `posterior`; at `random`; or by a user's function of a
        `History`, which gives a merit [examinee, item].
    estimator: the estimate and standard error that selection, the rules ci, se and fixed, and a
        forced decision use. If left out, decisions go by ML, and selection by a posterior mode on
        a grid, which is finite from the first item.
    prior: of `map`, `eap` and selection by the `posterior`; the standard normal if left out. The
        rule `Bayes` has its own, which serves these too.
    content: a column of the bank. Each item comes from the area furthest below its share in
        `content_shares`, by default its share of the bank.
    randomesque: each item is drawn from this many of the best.
    max_exposure: Sympson-Hetter control, so that no item is seen by more than this share.
    """

    rule: Rule
    min_items: int = field(metadata=option("count") | ONLY_STOPS)
    """The least length; a tenth of the greatest if left out."""
    max_items: int = field(metadata=option("count"))
    """The greatest length; if left out, 200 or the whole bank."""
    forced: Forced | None = field(default=None, metadata=option("choice") | ONLY_STOPS)
    """The decision at the greatest length: midpoint (the default), sign or estimate (ci's)."""
    curtailment: Number | None = field(default=None, metadata=option("number") | ONLY_STOPS)
    """Also stop when the final decision has this probability; 1 means when it is certain."""
    selection: str | Callable[[Any], Any] = field(default="cut", metadata=option("choice"))
    """How items are chosen: cut (the default), kl, order, estimate, nearest-cut, posterior,
    random, or a selector from --plugin."""
    content: str | None = field(default=None, metadata=option("column"))
    """Balance the areas in this column of the bank."""
    content_shares: Mapping[str, Number] = field(
        default_factory=dict, hash=False, metadata=option("shares")
    )
    """An area's share of the test; its share of the bank if none is given."""
    randomesque: int = field(default=1, metadata=option("count"))
    """Draw each item from this many of the best."""
    max_exposure: Number | None = field(default=None, metadata=option("number"))
    """Sympson-Hetter control: the greatest share of examinees who see any one item."""
    estimator: EstimatorName | None = field(default=None, metadata=option("choice"))
    """ml, wle, map or eap: the estimate that selection and decisions use. If left out, decisions
    go by ml, and selection by a posterior mode."""
    prior: Normal | None = field(default=None, metadata=option("prior"))
    """The normal prior of the rule bayes, of map and eap, and of --selection posterior."""

    def __post_init__(self) -> None:
        if not isinstance(self.rule, Rule):
            raise InputError(f"the rule must be one such as SPRT(cut=0); got {self.rule!r}")
        limits.require_count("max_items", self.max_items, most=limits.TEST_ITEMS)
        limits.require_count("min_items", self.min_items, most=self.max_items)
        limits.require_count("randomesque", self.randomesque, most=limits.BANK_ITEMS)
        if self.forced is None:
            object.__setattr__(self, "forced", self.rule.default_forcing)
        require_choice("forced", self.forced, get_args(Forced))
        if not callable(self.selection):
            require_choice("selection", self.selection, tuple(SELECTIONS))
        elif not self.selector:
            selector = UserFunction("selector", name_of(self.selection), self.selection)
            object.__setattr__(self, "selection", selector)
        self.rule.require_length(self.max_items)
        if isinstance(self.rule, FixedLength) and self.min_items != self.max_items:
            raise InputError("the rule fixed gives everyone max_items items; leave min_items out")
        self._check_estimator()
        if self.selection == "kl" and self.rule.delta == 0:
            raise InputError("Kullback-Leibler selection compares θ₁ with θ₂; give delta above 0")
        if self.content_shares and self.content is None:
            raise InputError("content shares need the name of the bank's content column")
        if self.max_exposure is not None:
            rate = as_probability("max_exposure", self.max_exposure)
            object.__setattr__(self, "max_exposure", rate)
        if self.curtailment is not None:
            self._check_curtailment(as_number("curtailment", self.curtailment))

    def _check_estimator(self) -> None:
        if self.estimator is not None:
            require_choice("the estimator", self.estimator, get_args(EstimatorName))
        if self.prior is None:
            return
        if not isinstance(self.prior, Normal):
            raise InputError(f"a design takes a Normal prior; got {self.prior}")
        if isinstance(self.rule, Bayes):
            raise InputError("the rule bayes has the prior, which serves the estimator too")
        if not needs_prior(self.estimator, self.selection):
            raise InputError(UNUSED_PRIOR)

    def _check_curtailment(self, gamma: Number) -> None:
        object.__setattr__(self, "curtailment", gamma)
        if not 0.5 < gamma <= 1:
            raise InputError(f"curtailment must be above 0.5 and at most 1; got {show(gamma)}")
        if isinstance(self.rule, SummedScore):
            raise InputError("the rule score already stops when its decision is certain")
        if isinstance(self.rule, FixedLength):
            raise InputError("the rule fixed gives everyone max_items items, so none is curtailed")
        if self.rule.is_users:
            raise InputError(
                "curtailment looks ahead to the final log ratio, which need not be what the rule"
                f" {self.rule.name} decides by; stop earlier by the rule's own bounds"
            )
        if self.why_order_varies or len(self.rule.cuts) > 1 or self.rule.delta == 0:
            raise InputError(
                "curtailment looks ahead to the final log ratio, so it needs one cut,"
                " delta above 0 and items in a fixed order"
            )

    @property
    def estimator_prior(self) -> Normal:
        return self.rule.prior if isinstance(self.rule, Bayes) else self.prior or STANDARD_NORMAL

    @property
    def selector(self) -> UserFunction | None:
        """The user's function, if one chooses the items."""
        return self.selection if isinstance(self.selection, UserFunction) else None

    @property
    def has_user_code(self) -> bool:
        return self.rule.is_users or bool(self.selector)

    @property
    def built_in_selection(self) -> Selection:
        """A user's selector needs no estimate of ours, and draws nothing."""
        return SELECTIONS[self.selection] if isinstance(self.selection, str) else Selection()

    @property
    def why_order_varies(self) -> str | None:
        """Why examinees get different items, or None when all get them in one fixed order."""
        if isinstance(self.rule, Multistage):
            return "a panel's modules are chosen by each examinee's score"
        if self.selector:
            return f"the selector {self.selector} may choose by each examinee's responses"
        if self.built_in_selection.needs_estimate:
            return "items are chosen by each examinee's responses"
        return self.why_order_is_random

    @property
    def why_order_is_random(self) -> str | None:
        if self.built_in_selection.is_random:
            return "items are chosen at random"
        if self.randomesque > 1 or self.max_exposure is not None:
            return "exposure control draws items at random"
        return None

    @property
    def guards_extremes(self) -> bool:
        """Whether lowest responses alone end only in the lowest category, and so for the highest.

        A monotone statistic at one cut, on the same items for all, needs no such guard: there the
        lowest pattern passes only if every pattern does. An examinee who skips items is guarded.
        """
        has_turns = len(self.rule.cuts) > 1 and not isinstance(self.rule, FixedLength)
        return bool(self.why_order_varies) or has_turns or not self.rule.is_monotone

    def require_fit(self, bank: Bank) -> None:
        """Refuse a bank that this design cannot run on."""
        if self.max_items > len(bank):
            raise InputError(f"max_items is {self.max_items}, but the bank has {len(bank)} items")
        self.rule.require_fit(bank, self.max_items)
        if self.content is not None:
            bank.areas(self.content)


_FIELDS = {
    each.name: each
    for owner in (*NAMED_RULES.values(), Design)
    for each in fields(owner)
    if "kind" in each.metadata
}
OPTIONS = {
    name: _FIELDS[name] for name in sorted(_FIELDS, key=[*DesignKeywords.__annotations__].index)
}
# The options that only some rules have, and the names of those rules.
OWNERS = {
    option: [name for name, rule in NAMED_RULES.items() if option in rule.__dataclass_fields__]
    for option in OPTIONS
    if option not in Rule.__dataclass_fields__ | Design.__dataclass_fields__
}


def require_owner(option: str, rules: Collection[type[Rule]]) -> None:
    """Refuse an option that none of these rules has."""
    if option in OWNERS and not any(option in rule.own_options() for rule in rules):
        raise InputError(f"the {option} belongs to the rule {', '.join(OWNERS[option])} alone")


def needs_prior(estimator: object, selection: object) -> bool:
    return estimator in ("map", "eap") or selection == "posterior"


def fit_lengths(bank: Bank, min_items: int | None, max_items: int | None) -> tuple[int, int]:
    """Fill in the lengths left out: at most 200 items or the whole bank, at least a tenth."""
    if max_items is None:
        max_items = min(len(bank), max(200, min_items or 0))
    return (max(1, max_items // 10) if min_items is None else min_items), max_items
