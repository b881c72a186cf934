"""Reading new cases, as raw objects or as dissimilarities, in the terms of known data."""
