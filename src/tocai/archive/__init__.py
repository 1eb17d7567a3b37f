"""Durable storage, and the indexes derived from it."""
