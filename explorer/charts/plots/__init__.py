"""The plots other than the map."""
