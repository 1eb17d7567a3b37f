"""Opening a file, and the one pass that reads it."""
