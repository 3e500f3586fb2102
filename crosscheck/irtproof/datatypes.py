"""Lets __init__.pyi name the shared data types, as its loader takes only relative imports."""
# ruff: noqa: F403

from irtproof_numeric.data.bank import *
from irtproof_numeric.data.calibration import *
from irtproof_numeric.data.custom import *
from irtproof_numeric.data.design import *
from irtproof_numeric.data.errors import *
from irtproof_numeric.data.items import *
from irtproof_numeric.data.panel import *
from irtproof_numeric.data.population import *
from irtproof_numeric.data.rules import *
from irtproof_numeric.data.score_rules import *
from irtproof_numeric.data.standard_errors import *
