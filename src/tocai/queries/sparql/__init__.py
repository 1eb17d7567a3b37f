"""SPARQL: the common fragment runs as SQL, and all else in an RDF store that follows the archive."""
