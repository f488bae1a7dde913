"""Scoring methods on held-out users, through the code that serves them."""
