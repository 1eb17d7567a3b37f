"""Loudness, its peaks, and the classes of sound."""
