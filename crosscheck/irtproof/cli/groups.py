"""The sections of `--help`, in the order in which a user comes to need them."""

from itertools import count

from cyclopts import Group

_positions = count()


def _section(title: str) -> Group:
    return Group(title, sort_key=next(_positions))


START = _section("Start here")

BANKS = _section("Banks and scores")
SHORT_SCALES = _section("Fixed forms")
CLASSIFICATION_TESTS = _section("Sequential, adaptive and multistage tests")
VERIFICATION = _section("The mathematics, and other software")

OWN_OPTIONS = _section("This command")
CUT = _section("Cut")
STOPPING = _section("When the test stops, and what it decides")
SELECTION = _section("How items are chosen")
SCORING = _section("Scoring")
POPULATION = _section("Population")
BANK = _section("Reading the bank")
OUTPUT = _section("Output")
MANUAL = _section("Technical manual")
DEPARTURES = _section("When the model is wrong")
CALIBRATION = _section("Calibration error")
PRECISION = _section("Simulation and precision")
PLUGINS = _section("Your own methods")
ABOUT = _section("About")
