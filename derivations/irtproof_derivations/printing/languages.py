"""The templates of Python, C, R and JavaScript."""

from irtproof_derivations.printing.printer import Language

PYTHON = Language(
    comment="#",
    preamble="from collections.abc import Sequence\nfrom math import exp, expm1, log, log1p",
    spacing="\n\n\n",
    calls={"argmax": "{0}.index(max({0}))"},
    choice="{yes} if {condition} else {no}",
    inputs={
        "real": "{0}: float",
        "reals": "{0}: Sequence[float]",
        "alongside": "{0}: Sequence[float]",
        "counts": "{0}: Sequence[int]",
    },
    signature="def {name}({inputs}) -> float:",
    array_signature="def {name}({inputs}) -> list[float]:",
    function='{signature}\n    """{summary}"""\n{body}\n    return {result}',
    define="{name} = {value}",
    assign="{target} = {value}",
    update="{target} {operator}= {value}",
    listed="[{0}]",
    fill="{name} = [{value} for {k} in range({range})]",
    total="{name} = sum({value} for {k} in range({range}))",
    loop="for {k} in range({range}):\n{body}",
    loop_down="for {k} in reversed(range({range})):\n{body}",
)

_C_LOOP = "for (int {k} = {start}; {k} < {stop}; {k}++)"
C = Language(
    comment="//",
    preamble="""\
// C99; link with -lm, and never compile with -ffast-math, which reorders the arithmetic.
// n_x is the length of the array x. A void function fills its last argument, which needs one
// place per category, or per summed score.

#include <math.h>

static int argmax(const double *x, int n)
{
    int best = 0;
    for (int k = 1; k < n; k++)
        if (x[k] > x[best])
            best = k;
    return best;
}

static int smaller(int x, int y)
{
    return x < y ? x : y;
}""",
    calls={"len": "n_{0}", "min": "smaller({0})", "argmax": "argmax({0}, m + 1)"},
    inputs={
        "real": "double {0}",
        "reals": "const double *{0}, int n_{0}",
        "alongside": "const double *{0}",
        "counts": "const int *{0}, int n_{0}",
        "output": "double *{0}",
    },
    signature="double {name}({inputs})",
    array_signature="void {name}({inputs})",
    function="// {summary}\n{signature}\n{{\n{body}\n    return {result};\n}}",
    array_function="// {summary}\n{signature}\n{{\n{body}\n}}",
    define="double {name} = {value};",
    define_count="int {name} = {value};",
    assign="{target} = {value};",
    update="{target} {operator}= {value};",
    declare="double {name}[{size}];\n",
    fill=_C_LOOP + "\n    {name}[{k}] = {value};",
    total="double {name} = 0.0;\n" + _C_LOOP + "\n    {name} += {value};",
    loop=_C_LOOP + " {{\n{body}\n}}",
    loop_down="for (int {k} = {last}; {k} >= {start}; {k}--) {{\n{body}\n}}",
)

R_UPTO = """\
# Like from:to, but empty when to is below from.
upto <- function(from, to) seq(from, length.out = to - from + 1)"""
R = Language(
    comment="#",
    preamble=f"# Each function takes one theta. Category or score k is element k + 1.\n\n{R_UPTO}",
    indent="  ",
    first_index=1,
    names={"sigma": "inv_logit", "log_sigma": "log_inv_logit"},
    calls={"len": "length({0})", "argmax": "(which.max({0}) - 1)"},
    choice="if ({condition}) {yes} else {no}",
    inputs={},
    signature="{name} <- function({inputs})",
    function="# {summary}\n{signature} {{\n{body}\n  {result}\n}}",
    guard="stopifnot(length(theta) == 1)",  # R would recycle a vector, and say nothing
    define="{name} <- {value}",
    assign="{target} <- {value}",
    update="{target} <- {whole}",
    listed="c({0})",
    fill="{name} <- sapply(upto({start}, {last}), function({k}) {value})",
    total="{name} <- sum(sapply(upto({start}, {last}), function({k}) {value}))",
    loop="for ({k} in upto({start}, {last})) {{\n{body}\n}}",
    loop_down="for ({k} in rev(upto({start}, {last}))) {{\n{body}\n}}",
)

_JAVASCRIPT_LOOP = "for (let {k} = {start}; {k} < {stop}; {k}++)"
JAVASCRIPT = Language(
    comment="//",
    preamble="const { exp, expm1, log, log1p, max, min } = Math;",
    indent="  ",
    calls={"len": "{0}.length", "argmax": "{0}.indexOf(max(...{0}))"},
    inputs={},
    signature="function {name}({inputs})",
    function="/** {summary} */\n{signature} {{\n{body}\n  return {result};\n}}",
    define="let {name} = {value};",
    assign="{target} = {value};",
    update="{target} {operator}= {value};",
    listed="[{0}]",
    fill="let {name} = Array.from({{ length: {stop} }}, (_, {k}) => {value});",
    total="let {name} = 0.0;\n" + _JAVASCRIPT_LOOP + " {name} += {value};",
    loop=_JAVASCRIPT_LOOP + " {{\n{body}\n}}",
    loop_down="for (let {k} = {last}; {k} >= {start}; {k}--) {{\n{body}\n}}",
)

LANGUAGES = {"python": PYTHON, "c": C, "r": R, "javascript": JAVASCRIPT}
