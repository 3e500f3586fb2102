"""Runs emitted source text in each language, on inputs that arrive bit for bit."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import irtproof
from irtproof_derivations.forms import arguments

TOOLS = {"python": sys.executable, "c": "gcc", "r": "Rscript", "javascript": "node"}
LANGUAGES = list(TOOLS)


def item_call(quantity, item, theta):
    """The call for an item's `probabilities`, `log_probabilities` or `information`."""
    family, parameters = arguments(item)
    size = None if quantity == "information" else item.categories
    return f"{family}_{quantity}", [float(theta), *parameters], size


def score_call(probabilities):
    """The call for the score distribution, from each item's category probabilities."""
    flat = [float(p) for item in probabilities for p in item]
    counts = [len(item) for item in probabilities]
    return "score_distribution", [flat, counts], len(flat) - len(counts) + 1


def run(language, calls, source=None):
    """A list of floats for each call, which is (function, arguments, length of the result).

    The length is None where the function returns one number. Skips the test when the language is
    not installed, except in CI. `source` is by default what `irtproof codegen` prints.
    """
    tool = shutil.which(TOOLS[language])
    if tool is None:
        complain = pytest.fail if os.environ.get("CI") else pytest.skip
        complain(f"{TOOLS[language]} is not installed, so the {language} code was not run")
    suffix, driver = _DRIVERS[language]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"emitted.{suffix}")
        path.write_text((source or irtproof.codegen(language)) + driver(calls), encoding="utf-8")
        command = [tool, path]
        if language == "c":
            binary = path.with_suffix("")
            strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
            _output([tool, *strict, path, "-o", binary, "-lm"])
            command = [binary]
        return [list(map(float, line.split())) for line in _output(command).splitlines()]


def _output(command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _exact(number):
    """R does not round decimals correctly, so reals travel in hexadecimal."""
    return number.hex() if isinstance(number, float) else str(number)


def _python(calls):
    return "".join(
        f"print({'*' if size else ''}{name}(*{values!r}))\n" for name, values, size in calls
    )


def _javascript(calls):
    return "".join(
        f"console.log([{name}(...{values!r})].flat().join(' '));\n" for name, values, _ in calls
    )


def _r(calls):
    def literal(value):
        return f"c({','.join(map(_exact, value))})" if isinstance(value, list) else _exact(value)

    return "".join(
        f"cat(sprintf('%.17g', {name}({', '.join(map(literal, values))})), '\\n')\n"
        for name, values, _ in calls
    )


def _c(calls):
    def literal(value):
        if not isinstance(value, list):
            return _exact(value)
        kind = "int" if isinstance(value[0], int) else "double"
        return f"({kind}[]){{{','.join(map(_exact, value))}}}, {len(value)}"

    lines = []
    for name, values, size in calls:
        listed = ", ".join(map(literal, values))
        if name.startswith("nominal"):  # the intercepts share the slopes' length
            listed = listed.rpartition(",")[0]
        call = f"{name}({listed}, out)" if size else f"out[0] = {name}({listed})"
        lines.append(f"{call}; show(out, {size or 1});\n")
    return (
        "#include <stdio.h>\n"
        "static void show(const double *x, int n)\n"
        '{ for (int k = 0; k < n; k++) printf("%.17g ", x[k]); puts(""); }\n'
        f"static double out[{max(size or 1 for *_, size in calls)}];\n"
        f"int main(void) {{\n{''.join(lines)}}}\n"
    )


_DRIVERS = {
    "python": ("py", _python),
    "c": ("c", _c),
    "r": ("R", _r),
    "javascript": ("js", _javascript),
}
