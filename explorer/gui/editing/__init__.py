"""Editing by hand, seeing the effect, and keeping the work."""
