"""The logistic models, 1PL to 4PL."""

from sympy import Expr

from irtproof_derivations import models
from irtproof_derivations.proof.steps import Derivation, Given, Let, Restated, Step, topic

SLOPE = Let(
    "Write `s` for the slope, `z` for the logit and `L` for its logistic function.",
    "s == D * a",
    "z == s * (theta - b)",
    "L == 1 / (1 + exp(-z))",
)
RISING = Given("Take a positive slope.", "0 < D", "0 < a")
ASYMPTOTES = Given("The asymptotes are in order.", "0 <= c < d <= 1")


def facts(parameters: str) -> dict[str, Expr]:
    """P, Q and the information I of the model with these parameters."""
    Q, P = models.logistic(*map(models.symbol, parameters))
    return {"P": P, "Q": Q, "I": models.information([Q, P])}


_MEAN_ZERO = Step(
    "The score, which is the slope of the log-probability, has mean 0.",
    "P * diff(log(P), theta) + Q * diff(log(Q), theta) == 0",
)
_VARIANCE = Step(
    "The information `I` is the variance of the score.",
    "I == P * diff(log(P), theta)**2 + Q * diff(log(Q), theta)**2 == diff(P, theta)**2 / (P * Q)",
)
_CURVATURE = Step(
    "It is also minus the expected second derivative of the log-probability.",
    "I == -P * diff(log(P), theta, 2) - Q * diff(log(Q), theta, 2)",
)
_VANISHING = Step(
    "Far from the item, then, there is no information.",
    "limit(L * (1 - L), theta, -oo) == limit(L * (1 - L), theta, oo) == 0",
)


@topic("logistic", "The logistic models: 4PL, 3PL, 2PL and Rasch")
def logistic() -> Derivation:
    lines = [
        SLOPE,
        Restated(
            "A right answer has probability `P`, and a wrong one `Q`. They sum to 1.",
            "P == c + (d - c) * L",
            "Q == 1 - d + (d - c) * (1 - L)",
            "P + Q == 1",
        ),
        Step(
            "The logistic function `sigma` is symmetric, and gives its own derivative.",
            "1 - L == sigma(-z)",
            "diff(L, theta) == s * L * (1 - L)",
        ),
        ASYMPTOTES,
        RISING,
        Step("Then `P` rises with ability.", "diff(P, theta) == s * (d - c) * L * (1 - L) > 0"),
        Step(
            "It runs from one asymptote to the other.",
            "limit(P, theta, -oo) == c",
            "limit(P, theta, oo) == d",
        ),
        Step(
            "At the difficulty it is half-way, and steepest.",
            "P(b) == (c + d) / 2",
            "diff(P, theta) <= s * (d - c) / 4 == at(diff(P, theta), theta == b)",
        ),
        Step("Without slipping it is the 3PL.", "at(P, d == 1) == c + (1 - c) * L"),
        Step("Without guessing either, it is the 2PL.", "at(P, c == 0, d == 1) == L"),
        Step(
            "With unit slope as well it is the Rasch model, whose log odds are a difference.",
            "at(log(P / Q), c == 0, d == 1, D == 1, a == 1) == theta - b",
        ),
    ]
    return Derivation(lines, facts("Dabcd"))


@topic("2pl-information", "Information in the 2PL and Rasch models")
def two_parameter_information() -> Derivation:
    lines = [
        SLOPE,
        Restated(
            "These are the probabilities of a right and a wrong answer.", "P == L", "Q == 1 - L"
        ),
        _MEAN_ZERO,
        _VARIANCE,
        Step(
            "Put in the derivative of `P`.",
            "diff(P, theta) == s * P * Q",
            "I == s**2 * P * Q == s**2 * L * (1 - L)",
        ),
        Step(
            "The observed information is the same whatever the answer, so it equals `I`.",
            "-diff(log(P), theta, 2) == -diff(log(Q), theta, 2) == I",
        ),
        Step(
            "The information peaks at the difficulty.",
            "I == s**2 / 4 - s**2 * (P - 1 / 2)**2 <= s**2 / 4 == I(b)",
        ),
        RISING,
        _VANISHING,
    ]
    return Derivation(lines, facts("Dab"))


@topic("3pl-information", "Information in the 3PL model")
def three_parameter_information() -> Derivation:
    lines = [
        SLOPE,
        Restated(
            "These are the probabilities of a right and a wrong answer.",
            "P == c + (1 - c) * L",
            "Q == 1 - P",
        ),
        _MEAN_ZERO,
        _VARIANCE,
        Step(
            "Differentiate, and write the result in `P` and `Q`.",
            "diff(P, theta) == s * (1 - c) * L * (1 - L) == s * Q * (P - c) / (1 - c)",
        ),
        Step("That gives Birnbaum's form.", "I == s**2 * (Q / P) * ((P - c) / (1 - c))**2"),
        _CURVATURE,
        Step(
            "A right answer's observed information is negative where `P**2 < c`, which is why"
            " a likelihood can have two peaks.",
            "-diff(log(P), theta, 2) == s**2 * Q * (P - c) * (P**2 - c) / ((1 - c)**2 * P**2)",
        ),
        Given("Guessing is a probability.", "0 <= c < 1"),
        RISING,
        Step(
            "Guessing can only cost information, and without it the 2PL's remains.",
            "0 < I <= s**2 * L * (1 - L) == at(I, c == 0)",
        ),
        _VANISHING,
    ]
    return Derivation(lines, facts("Dabc"))


@topic("3pl-peak", "Where the 3PL's information peaks")
def three_parameter_peak() -> Derivation:
    lines = [
        Let(
            "Work with `u`, the odds that a right answer would have without guessing.",
            "s == D * a",
            "u == exp(s * (theta - b))",
        ),
        Step(
            "The information is a rational function of them.",
            "I == s**2 * (1 - c) * u**2 / ((c + u) * (1 + u)**2)",
        ),
        Given("Take a positive slope, and guessing below 1.", "0 < D", "0 < a", "0 <= c < 1"),
        Step(
            "Then the slope of `I` has the sign of a quadratic.",
            "diff(I, theta) == s * I * (2 * c + u - u**2) / ((c + u) * (1 + u))",
        ),
        Let("Call the quadratic's larger root `w`.", "w == (1 + sqrt(1 + 8 * c)) / 2"),
        Step("Factor the quadratic.", "2 * c + u - u**2 == (w - u) * (u + w - 1)"),
        Step(
            "The second factor is positive, so `I` rises until `u == w` and falls from there.",
            "w - 1 == 2 * c / w >= 0",
        ),
        Let("That places the peak.", "theta_max == b + log(w) / s"),
        Step("The slope is 0 there.", "at(diff(I, theta), theta == theta_max) == 0"),
        Step(
            "This is its height.",
            "I(theta_max) == s**2 * (1 - 20 * c - 8 * c**2 + (1 + 8 * c)**(3 / 2))"
            " / (8 * (1 - c)**2)",
        ),
        Step("Without guessing it is at the difficulty.", "at(theta_max, c == 0) == b"),
    ]
    return Derivation(lines, facts("Dabc"))


@topic("4pl-information", "Information in the 4PL model")
def four_parameter_information() -> Derivation:
    lines = [
        SLOPE,
        Restated(
            "These are the probabilities of a right and a wrong answer.",
            "P == c + (d - c) * L",
            "Q == 1 - P",
        ),
        _MEAN_ZERO,
        _VARIANCE,
        Step(
            "Put in the derivative of `P`.",
            "diff(P, theta) == s * (P - c) * (d - P) / (d - c)",
            "I == s**2 * (P - c)**2 * (d - P)**2 / ((d - c)**2 * P * Q)",
        ),
        _CURVATURE,
        Step(
            "Without slipping it is the 3PL's.",
            "at(I, d == 1) == at(s**2 * (Q / P) * ((P - c) / (1 - c))**2, d == 1)",
        ),
        ASYMPTOTES,
        RISING,
        Step("The asymptotes can only cost information.", "0 < I <= s**2 * L * (1 - L)"),
        _VANISHING,
        Step(
            "Its logarithm is concave, so it has one peak, where this slope is 0.",
            "diff(log(I), theta) == s * (2 * (1 - L) - d * L / P - (1 - d) * L / Q)",
            "diff(log(I), theta, 2) < 0",
        ),
    ]
    return Derivation(lines, facts("Dabcd"))


@topic("scaling-constant", "Where 1.702 comes from")
def scaling_constant() -> Derivation:
    lines = [
        Let(
            "The constant `D` brings the logistic curve close to the normal ogive, leaving a gap.",
            "g(x, D) == Phi(x) - sigma(D * x)",
        ),
        Step("It is odd, so positive `x` is enough.", "g(-x, D) == -g(x, D)"),
        Step(
            "Matching the slopes at 0 would give another constant, about 1.596.",
            "at(diff(g(x, 4 / sqrt(2 * pi)), x), x == 0) == 0",
        ),
        Given("Instead make the largest gap as small as possible.", "0 < x"),
        Step("Raising `D` lowers this signed gap at every such `x`.", "diff(g(x, D), D) < 0"),
        Step(
            "So every `D` outside 1.7015 to 1.7025 misses by more than 0.00947 somewhere.",
            "g(2.04, 1.7015) > 0.00947",
            "g(0.57, 1.7025) < -0.00947",
        ),
        Let("Write `L` for the logistic curve.", "L == sigma(D * x)"),
        Step(
            "Neither curve bends sharply.",
            "diff(Phi(x), x, 2)**2 < 1 / (2 * pi)",
            "diff(L, x, 2)**2 == (D**2 * L * (1 - L) * (1 - 2 * L))**2 <= D**4 / 108",
        ),
        Let("It remains to show that one value inside that range does better.", "D == 1.70174"),
        Step(
            "On a grid of step 0.01 its gap stays below 0.009458.",
            "-0.009458 < g(i / 100, D) < 0.009458 for i in span(0, 300)",
        ),
        Step(
            "Between grid points a curve strays by at most its curvature times an eighth of the"
            " squared step.",
            "0.009458 + (1 / sqrt(2 * pi) + D**2 / sqrt(108)) * (0.01**2 / 8) < 0.00947",
        ),
        Step(
            "Past 3 both curves are within 0.007 of 1. So the best `D` rounds to 1.702.",
            "0.993 < sigma(3 * D) < Phi(3)",
        ),
    ]
    return Derivation(lines)


TOPICS = [
    logistic,
    two_parameter_information,
    three_parameter_information,
    three_parameter_peak,
    four_parameter_information,
    scaling_constant,
]
