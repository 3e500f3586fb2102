"""Classification tests on the precise route: one response pattern at a time, or every one."""

from irtproof.precise.sequential.order import item_order
from irtproof.precise.sequential.paths import OperatingCharacteristic, operating_characteristic
from irtproof.precise.sequential.patterns import Replay, replay

__all__ = ["OperatingCharacteristic", "Replay", "item_order", "operating_characteristic", "replay"]
