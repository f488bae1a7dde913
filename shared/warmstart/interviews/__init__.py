"""The stage rules: pure functions from users and events to questions and recommendations."""
