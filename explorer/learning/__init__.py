"""Prototype models and their training, clusters, maps and evaluation."""
