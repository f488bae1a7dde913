"""Experiments: their design, who gets which policy, and the ids of their decisions."""
