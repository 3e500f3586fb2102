"""Classification by the summed score of a fixed-length test."""
