"""MPEG-7: the writer, the reader of every dialect, validation and repair."""
