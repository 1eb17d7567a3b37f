"""The compiler from SPARQL to SQL. What it cannot answer exactly as the RDF store would, it declines."""
