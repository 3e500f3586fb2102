"""Information between two abilities, and Wald's sequential probability ratio test."""

from irtproof_derivations import sprt
from irtproof_derivations.proof.steps import Derivation, Given, Let, Step, topic
from irtproof_derivations.topics.logistic import ASYMPTOTES, RISING, facts
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.items import LogisticItem
from irtproof_numeric.data.numbers import as_number
from irtproof_numeric.data.rules import SPRT


@topic("kl-information", "Observed, Fisher and Kullback-Leibler information in any model")
def kl_information() -> Derivation:
    lines = [
        Let(
            "Let `p(theta)` be any category's probability. Fisher information is the sum of these"
            " terms over the categories.",
            "i == diff(p(theta), theta)**2 / p(theta)",
        ),
        Step(
            "Expected observed information differs by second derivatives. They sum to 0, as the"
            " probabilities sum to 1.",
            "-p(theta) * diff(log(p(theta)), theta, 2) == i - diff(p(theta), theta, 2)",
        ),
        Let(
            "Kullback-Leibler information against another ability `eta` is the sum of these terms."
            " Their last two parts cancel in the sum.",
            "K == p(theta) * log(p(theta) / p(eta)) + p(eta) - p(theta)",
        ),
        Step(
            "Each term is 0, and flat, where the abilities agree.",
            "at(K, eta == theta) == at(diff(K, eta), eta == theta) == 0",
        ),
        Step(
            "Its curvature there is `i`. So for close abilities the two kinds of information rank"
            " items alike.",
            "at(diff(K, eta, 2), eta == theta) == i",
        ),
        Step(
            "In the 2PL, with probabilities `P` and `Q`, the sum has a closed form.",
            "P * log(P / P(eta)) + Q * log(Q / Q(eta))"
            " == D * a * (theta - eta) * P + log(Q / Q(eta))",
        ),
    ]
    return Derivation(lines, facts("Dab"))


@topic("sprt-step", "What one response adds to the SPRT's log ratio")
def sprt_step() -> Derivation:
    lines = [
        Let(
            "The test compares two abilities either side of the cut.",
            "theta_1 == theta_c - delta",
            "theta_2 == theta_c + delta",
        ),
        Let(
            "A right answer to a logistic item adds `u` to the log ratio, and a wrong one `v`.",
            "u == log(P(theta_2) / P(theta_1))",
            "v == log(Q(theta_2) / Q(theta_1))",
        ),
        Step(
            "At `theta_1` the likelihood ratio has mean 1, and at `theta_2` its reciprocal has.",
            "P(theta_1) * exp(u) + Q(theta_1) * exp(v) == 1",
            "P(theta_2) * exp(-u) + Q(theta_2) * exp(-v) == 1",
        ),
        Step(
            "In the 2PL the steps differ by an amount free of the difficulty. For given items of"
            " equal slope, then, the log ratio depends on the summed score alone.",
            "at(u - v, c == 0, d == 1) == 2 * D * a * delta",
        ),
        Step(
            "For a 2PL item at the cut they are equal and opposite.",
            "at(u, c == 0, d == 1, b == theta_c) == at(-v, c == 0, d == 1, b == theta_c)"
            " == D * a * delta",
        ),
        ASYMPTOTES,
        RISING,
        Given("The two abilities differ.", "0 < delta"),
        Step("Then a right answer counts toward passing, and a wrong one against.", "v < 0 < u"),
    ]
    return Derivation(lines, facts("Dabcd"))


@topic("wald-bounds", "Wald's bounds and inequalities")
def wald_bounds() -> Derivation:
    lines = [
        Given(
            "The nominal error rates leave room for a right decision.", "0 < alpha < 1 - beta < 1"
        ),
        Let(
            "The test passes once the likelihood ratio reaches `A`, and fails at or below `B`.",
            "A == (1 - beta) / alpha",
            "B == beta / (1 - alpha)",
        ),
        Step("The ratio starts at 1, between the bounds.", "0 < B < 1 < A"),
        Given(
            "Take a path that passes with ratio `R`, and one that fails with ratio `r`. Either has"
            " some probability `p` at `theta_1`.",
            "A <= R",
            "r <= B",
            "0 < p",
        ),
        Step(
            "At `theta_2` their probabilities are `R * p` and `r * p`.",
            "A * p <= R * p",
            "r * p <= B * p",
        ),
        Given(
            "If the test always ends at a bound, summing over the paths gives these for the real"
            " error rates. A maximum length breaks this assumption, and with it the promise.",
            "A * alpha_star <= 1 - beta_star",
            "beta_star <= B * (1 - alpha_star)",
        ),
        Step(
            "Together the real rates are within the nominal ones.",
            "alpha_star + beta_star <= alpha + beta",
        ),
        Step(
            "Each alone is at most a little above its own: drop the other rate, which is not"
            " negative, from the right.",
            "alpha_star <= (1 - beta_star) * alpha / (1 - beta)",
            "beta_star <= (1 - alpha_star) * beta / (1 - alpha)",
        ),
    ]
    return Derivation(lines)


@topic("wald-approximations", "Wald's approximations to the pass rate and mean length")
def wald_approximations() -> Derivation:
    lines = [
        Let(
            "Identical items move the log ratio by `u` with probability `p`, and else by `v`. Index"
            " abilities by `h`, which is 1 at `theta_1` and `-1` at `theta_2`.",
            "p == (1 - exp(h * v)) / (exp(h * u) - exp(h * v))",
            "mu == p * u + (1 - p) * v",
        ),
        Step(
            "With that `p`, the likelihood ratio to the power `h` has mean 1.",
            "p * exp(h * u) + (1 - p) * exp(h * v) == 1",
        ),
        Let(
            "Wald's approximation is that the log ratio stops exactly on a bound, `A` above or `B`"
            " below; these are now the logarithms of his bounds. From a log ratio `x`, `S` is then"
            " the pass rate and `N` the mean number of further items.",
            "S(x) == (exp(h * x) - exp(h * B)) / (exp(h * A) - exp(h * B))",
            "N(x) == (S(x) * A + (1 - S(x)) * B - x) / mu",
        ),
        Step(
            "Both agree with themselves one item later.",
            "S(x) == p * S(x + u) + (1 - p) * S(x + v)",
            "N(x) == 1 + p * N(x + u) + (1 - p) * N(x + v)",
        ),
        Step(
            "Both are right on the bounds. So only overshooting a bound makes them inexact.",
            "S(A) == 1",
            "S(B) == N(A) == N(B) == 0",
        ),
        Step(
            "With Wald's bounds a test that starts at 0 has the nominal error rates.",
            "at(S(0), h == 1, A == log((1 - beta) / alpha), B == log(beta / (1 - alpha))) == alpha",
            "at(S(0), h == -1, A == log((1 - beta) / alpha), B == log(beta / (1 - alpha)))"
            " == 1 - beta",
        ),
        Given("The bounds lie either side of 0, and so do the steps.", "B < 0 < A", "v < 0 < u"),
        Step(
            "Where the mean step is 0 they have these limits.",
            "limit(S(0), h, 0) == -B / (A - B)",
            "limit(N(0), h, 0) == A * B / (u * v)",
        ),
    ]
    return Derivation(lines)


@topic(
    "truncated-sprt",
    "The exact operating characteristic of a tiny truncated SPRT",
    items=(4, 1, 2, 3, 7),
    most={"items": 10},
)
def truncated_sprt(items: int) -> Derivation:
    bank = Bank(tuple(LogisticItem(id=str(j), D=1, a=1, b=0) for j in range(items)))
    rate = as_number("the error rate", "0.2")
    rule = SPRT(cut=0, delta=1, alpha=rate, beta=rate)
    paths = sprt.truncated_sprt(
        bank, Design(rule=rule, min_items=1, max_items=items, selection="order")
    )
    odd = items % 2
    lines = [
        Let(
            "Take at most `J` Rasch items at the cut 0, with `delta == 1` and nominal error rates"
            " of 0.2. Each answer moves the log ratio by 1.",
            "p == sigma(theta)",
            "q == 1 - p",
        ),
        Step("Wald's bounds are crossed by a lead of two answers.", "1 < log(0.8 / 0.2) < 2"),
        Let(
            "So the test runs in `n` pairs, and goes on after a pair with probability `w`.",
            "n == (J - 1) / 2" if odd else "n == J / 2",
            "w == 2 * p * q",
        ),
        Step(
            f"After the last pair {'one more answer decides' if odd else 'a tie passes'}. The sum"
            " over every response path, `S`, is then a geometric series.",
            "S == p**2 * (1 - w**n) / (1 - w) + " + ("p * w**n" if odd else "w**n"),
        ),
        Step(
            "So is the mean length `N`.",
            "N == 2 * (1 - w**n) / (1 - w)" + (" + w**n" if odd else ""),
        ),
        Step(
            "Ending early costs accuracy: the false-pass rate is above that of a test with no"
            " maximum length.",
            "S(-1) > at(p**2 / (1 - w), theta == -1)",
        ),
    ]
    return Derivation(lines, {"S": paths.p_pass, "N": paths.mean_length})


TOPICS = [kl_information, sprt_step, wald_bounds, wald_approximations, truncated_sprt]
