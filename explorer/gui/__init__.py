"""The window: widgets, background jobs and the live renderer of charts."""
