"""How each method is fitted: `fit(corpus, stages, rng)` gives its serving form."""
