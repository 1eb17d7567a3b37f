"""A synthetic soccer programme, for the demo and the tests."""
