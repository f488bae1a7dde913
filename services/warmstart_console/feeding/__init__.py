"""Sending a file of ratings to a stack, as history or as a stream."""
