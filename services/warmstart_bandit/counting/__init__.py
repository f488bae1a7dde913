"""Counting decisions and rewards, and reading the counts back."""
