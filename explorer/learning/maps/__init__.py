"""Projections of the objects onto a plane, and how much each shows."""
