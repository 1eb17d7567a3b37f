"""Adding files to an archive."""
