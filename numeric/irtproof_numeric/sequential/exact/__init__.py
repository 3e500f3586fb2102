"""Error rates without simulation, for tests that are short or whose items come in one order."""
