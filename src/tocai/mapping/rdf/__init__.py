"""RDF: the names, the field-predicate table, the writer and the reader."""
