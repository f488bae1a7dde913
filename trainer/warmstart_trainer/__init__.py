"""The trainer: fits, scores and publishes questionnaire methods."""
