"""File readers, dissimilarity measures, the dataset and the examples."""
