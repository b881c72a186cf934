"""Changing prototypes by hand, training on from there, and finding what is worth changing."""
