"""OAI-PMH, as a repository and as a harvester."""
