"""The Teach tab, which labels the objects from few answers."""
