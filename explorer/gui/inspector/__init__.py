"""The right-hand panel: prototypes, exemplars and objects."""
