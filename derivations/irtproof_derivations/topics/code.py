"""Each routine in `forms` equals its definition."""

from sympy import Integer, Mul

from irtproof_derivations import forms, models
from irtproof_derivations.proof.execution import HELPER_DEFINITIONS
from irtproof_derivations.proof.notation import coefficients
from irtproof_derivations.proof.steps import Code, Derivation, Topic, topic

_CLAIMS = {
    "probabilities": "This returns each `P[k]` of the model's definition.",
    "log_probabilities": "This returns each `log(P[k])`.",
    "information": "This returns `sum(diff(P[k], theta)**2 / P[k] for k in span(0, m))`.",
    "first_derivative": "This returns each `diff(P[k], theta)`.",
    "second_derivative": "This returns each `diff(P[k], theta, 2)`.",
    "log_derivative": "This returns each `diff(log(P[k]), theta)`.",
    "observed_information": "This returns each `-diff(log(P[k]), theta, 2)`.",
    "kl_information": "This returns `sum(P[k] * log(P[k] / P[k](other)) for k in span(0, m))`.",
}
_HELPER_CLAIMS = {
    "sigma": "Both arms equal `sigma(z) == 1 / (1 + exp(-z))`.",
    "log_sigma": "Both arms equal `log(sigma(z))`.",
    "exp_remainder": "The loop ends with `exp(z) - 1 - z`.",
}


@topic("helper-code", "The helper functions of the generated code")
def helper_code() -> Derivation:
    z = models.symbol("z")
    return Derivation(
        [
            Code(claim, forms.HELPERS[name], {"z": z}, HELPER_DEFINITIONS[name](z))
            for name, claim in _HELPER_CLAIMS.items()
        ]
    )


def _family_code(family: str) -> Topic:
    def build(categories: int = 2) -> Derivation:
        P = models.generic(family, categories)
        abilities = {"theta": models.theta, "other": models.symbol("other")}
        arguments = {**abilities, **models.parameters(family, categories)}
        routine = forms.FAMILIES[family].routine
        return Derivation(
            [
                Code(claim, routine(quantity), arguments, getattr(models, quantity)(P))
                for quantity, claim in _CLAIMS.items()
            ]
        )

    name = f"{family.replace('_', '-')}-code"
    title = f"The generated code for {forms.FAMILIES[family].title}"
    if not forms.FAMILIES[family].item_type.series:
        return topic(name, title)(build)
    return topic(name, title, categories=(3, 2, 4, 5), most={"categories": 6})(build)


@topic(
    "score-code",
    "The generated code for the score distribution",
    items=(3, 6),
    categories=(4, 2),
    most={"items": 6, "categories": 5},
)
def score_code(items: int, categories: int) -> Derivation:
    t = models.symbol("t")
    counts = [2 if j % 2 else categories for j in range(items)]
    P = [[models.symbol("P", j, k) for k in range(count)] for j, count in enumerate(counts, 1)]
    polynomial = Mul(*(sum(P_jk * t**k for k, P_jk in enumerate(item)) for item in P))
    arguments = {"P": [p for item in P for p in item], "categories": list(map(Integer, counts))}
    claim = (
        "This returns the coefficients of the generating polynomial. Every second item of the"
        " proof is binary, so that category counts are mixed."
    )
    definition = coefficients(polynomial, t)
    return Derivation([Code(claim, forms.SCORE_DISTRIBUTION, arguments, definition)])


TOPICS = [helper_code, *map(_family_code, forms.FAMILIES), score_code]
