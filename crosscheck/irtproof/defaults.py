"""Defaults that the API and the command share. It imports little, so that --help is quick."""

from decimal import Decimal

CERTAINTY = Decimal("0.9")
PLAN_MAX_LENGTH = 1_000
AUDIT_TOLERANCE = 2e-4
AUDIT_EXAMINEES = 50_000
AUDIT_PER_POINT = 5_000
TUNE_EXAMINEES = 100_000
TUNE_PER_POINT = 20_000
TUNE_MAX_LOSS = Decimal("0.0005")
CROSSCHECK_MOST_ITEMS = 300
ORACLE_TIMEOUT = 5
ORACLE_STARTUP = 15
CALIBRATION_MARGIN = Decimal("0.01")
