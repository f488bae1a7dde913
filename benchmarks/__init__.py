"""Warmstart measured beside its peers, on generated data. `./run bench` runs `__main__`."""
