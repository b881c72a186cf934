"""The catalogue of examples and their files, shipped as explorer.datasets."""
