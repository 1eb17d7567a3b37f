"""SPARQL, XPath, segment search and saved questions."""
