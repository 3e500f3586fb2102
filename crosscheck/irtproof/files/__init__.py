"""Users' files: item banks, responses and populations."""
