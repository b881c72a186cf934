"""The live renderer of charts."""
