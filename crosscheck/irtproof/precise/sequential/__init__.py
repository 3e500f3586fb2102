"""Classification tests on the precise route: one response pattern at a time, or every one."""

from irtproof.precise.sequential.order import item_order
from irtproof.precise.sequential.paths import (
    Classification,
    OperatingCharacteristic,
    classification,
    operating_characteristic,
)
from irtproof.precise.sequential.patterns import Replay, replay

__all__ = [
    "Classification",
    "OperatingCharacteristic",
    "Replay",
    "classification",
    "item_order",
    "operating_characteristic",
    "replay",
]
