"""What the error in the item parameters does to a test's figures."""
