"""Applying a model to new objects: the columns it needs, confidence, novelty and a place."""
