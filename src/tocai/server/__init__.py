"""HTTP: routes parse, call the library and render."""
