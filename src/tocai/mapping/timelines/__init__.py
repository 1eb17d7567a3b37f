"""Formats of players, editors and annotation tools."""
