"""The file formats that hold objects."""
