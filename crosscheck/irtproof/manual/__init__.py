"""What a technical manual reports, for every kind of test."""
