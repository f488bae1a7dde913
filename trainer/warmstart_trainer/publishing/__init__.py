"""A training run: from stored ratings to a version that is published whole or not at all."""
