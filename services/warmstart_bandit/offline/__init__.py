"""Judging policies without live traffic: on simulated arms, or on a log of decisions."""
