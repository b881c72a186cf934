"""How dissimilarities are held, sampled and searched. No other code knows."""
