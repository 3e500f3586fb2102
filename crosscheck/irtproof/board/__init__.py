"""A test for those who decide on it and are no psychometricians: in people per thousand."""
