"""Support vector clustering, and what is needed to judge and draw its clusters."""
