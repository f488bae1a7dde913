"""Choosing the lengths of ADL's stages."""
