"""What every test has in common: an operating characteristic, and the figures that follow."""
