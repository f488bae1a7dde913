"""The bandit service: policies, experiments and their comparison."""
