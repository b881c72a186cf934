"""How well models do on objects that they have not seen, and whether groups differ."""
