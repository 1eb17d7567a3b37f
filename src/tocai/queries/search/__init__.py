"""Search, for those who know neither SPARQL nor XPath."""
