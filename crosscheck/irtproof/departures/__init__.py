"""Ways in which people do not answer as the bank says, and what each of them costs."""
