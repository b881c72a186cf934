"""The dissimilarity measures."""
