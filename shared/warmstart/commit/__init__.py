"""The commit protocol, by which each logged event takes effect exactly once."""
