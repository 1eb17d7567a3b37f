"""XPath 3.1 over the stored descriptions. Start at `engine`."""
