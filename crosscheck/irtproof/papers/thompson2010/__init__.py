"""Thompson (2010), Nominal error rates in computerized classification testing."""
