"""Goals, corners and penalties."""
