"""Opening data: the import preview and the choice of a measure."""
