"""One file for each format, which gives a matrix or objects."""
