"""The unreliability interval of Emons, Sijtsma and Meijer (2007), where it has an exact form."""

from fractions import Fraction

from sympy import log

from irtproof_derivations import exact, models
from irtproof_derivations.proof.steps import Derivation, Given, Let, Step, decimals_around, topic
from irtproof_derivations.topics.logistic import facts


@topic(
    "beta-bounds",
    "Interval bounds for identical items are beta quantiles",
    items=(6, 1, 12),
    most={"items": 40},
)
def beta_bounds(items: int) -> Derivation:
    lines = [
        Let(
            "Each item is answered rightly with probability `p`. Let `S[r]` be the probability of"
            " a score of `r` or more.",
            "S[r] == sum(binomial(J, x) * p**x * (1 - p)**(J - x) for x in span(r, J))",
        ),
        Step(
            "Its derivative telescopes to one term, the density of a beta distribution with"
            " parameters `r` and `J - r + 1`.",
            "diff(S[r], p) == r * binomial(J, r) * p**(r - 1) * (1 - p)**(J - r)"
            " for r in span(1, J)",
        ),
        Step(
            "So it is that distribution's cumulative probability.",
            "S[r] == r * binomial(J, r) * integral(t**(r - 1) * (1 - t)**(J - r), t, 0, p)"
            " for r in span(1, J)",
        ),
        Given("Both answers are possible.", "0 < p < 1"),
        Step(
            "It rises, so it takes the levels `1 - pi` and `pi` once each: at the quantiles `q_l`"
            " and `q_u`. When ties are split, so does the mean of `S[r]` and `S[r + 1]`, unless"
            " `r` is the top score.",
            "diff(S[r], p) > 0 for r in span(1, J)",
        ),
        Let(
            "For 2PL items a quantile `q` turns into a bound on ability.",
            "theta_q == b + log(q / (1 - q)) / (D * a)",
        ),
        Step("There the item has that probability.", "sigma(D * a * (theta_q - b)) == q"),
    ]
    return Derivation(lines)


@topic("interval-length", "What the interval's length depends on, for identical items")
def interval_length() -> Derivation:
    lines = [
        Let(
            "Take `J` identical 2PL items, each with probability `P`, placed at the cut.",
            "theta_c == b",
        ),
        Step(
            "The true score at the cut is the same wherever the cut is and whatever the slope. So"
            " are the passing score and the two beta quantiles `q_l` and `q_u`.",
            "J * P(theta_c) == J / 2",
        ),
        Given("The quantiles are probabilities.", "0 < q_l < 1", "0 < q_u < 1"),
        Let(
            "The bounds follow from the quantiles.",
            "theta_l == theta_c + log(q_l / (1 - q_l)) / (D * a)",
            "theta_u == theta_c + log(q_u / (1 - q_u)) / (D * a)",
        ),
        Step(
            "They are where the item has those probabilities.",
            "P(theta_l) == q_l",
            "P(theta_u) == q_u",
        ),
        Step(
            "With items at the cut, the length is the same for any cut, and shrinks as `1 / a`.",
            "theta_u - theta_l == log(q_u * (1 - q_l) / (q_l * (1 - q_u))) / (D * a)",
        ),
        Step(
            "On the true-score scale it depends on neither, so it hides what better items gain.",
            "J * P(theta_u) - J * P(theta_l) == J * (q_u - q_l)",
        ),
    ]
    return Derivation(lines, facts("Dab"))


@topic(
    "rasch-bound",
    "A Rasch test's interval bound as a polynomial root",
    items=(4, 6),
    most={"items": 10},
)
def rasch_bound(items: int) -> Derivation:
    cut_score = (items + 1) // 2
    easiness = [Fraction(j, items + 1 - j) for j in range(1, items + 1)]
    polynomial = exact.rasch_polynomial(easiness, cut_score, Fraction(9, 10))
    scale, primitive = polynomial.primitive()
    root, _ = exact.positive_root(polynomial, 20)
    odds, ability = decimals_around(root, 10), decimals_around(log(root), 6)
    lines = [
        Let(
            "Take Rasch items with rational easiness, and write ability as `xi == exp(theta)`.",
            "epsilon[j] == j / (J + 1 - j)",
            "Z(xi) == prod(1 + epsilon[j] * xi for j in span(1, J))",
            "gamma[r] == coefficient(Z(t), t, r)",
        ),
        Let(
            f"A score of {cut_score} or more passes. Let `S` be its probability.",
            f"S(xi) == sum(gamma[r] * xi**r for r in span({cut_score}, J)) / Z(xi)",
        ),
        Let(
            "The upper bound for a certainty of 0.9 solves `S == 0.9`. Clear the denominators.",
            f"W == {1 / scale} * (S(xi) - 0.9) * Z(xi)",
        ),
        Step("That leaves a polynomial.", f"W == {primitive.as_expr(models.symbol('xi'))}"),
        Step("By Sturm's theorem it has one positive root.", "roots(W, xi, 0, oo) == 1"),
        Step("Rational arithmetic brackets it.", f"S({odds[0]}) <= 0.9 < S({odds[1]})"),
        Step(
            "Its logarithm is the bound `theta_u`.",
            f"{ability[0]} < log({odds[0]}) < log({odds[1]}) < {ability[1]}",
        ),
    ]
    return Derivation(lines)


TOPICS = [beta_bounds, interval_length, rasch_bound]
