"""Benchmarks of running services: a real `warmstart` process, a real log and a real Redis."""
