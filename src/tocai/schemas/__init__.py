"""The profile XSD, the ontology, the shapes and the term lists, and validation against them."""
