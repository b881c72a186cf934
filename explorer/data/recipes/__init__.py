"""From objects to dissimilarities: choosing a recipe, and following it."""
