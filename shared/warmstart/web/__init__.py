"""Typed HTTP endpoints, and the specs that are generated from them."""
