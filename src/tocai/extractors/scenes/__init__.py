"""Scenes, from the shots and whatever else is known. They need no media, so they can be found again later."""
