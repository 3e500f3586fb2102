"""Classification tests on the precise route: one response pattern at a time, or every one."""

from irtproof.precise.sequential.paths import classification, operating_characteristic
from irtproof.precise.sequential.patterns import replay

__all__ = ["classification", "operating_characteristic", "replay"]
