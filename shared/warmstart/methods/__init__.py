"""Questionnaire methods in their serving form, and the rules that they share."""
