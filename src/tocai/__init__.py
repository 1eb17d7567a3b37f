"""Describe audio and video in MPEG-7 and RDF, and question the descriptions."""

__version__ = "0.1.0"
