"""The questionnaire service: takes each new user through stages of questions."""
