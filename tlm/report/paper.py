"""Figures reported by Ouchi, Suzuki and Inui (2019). None of them is our measurement."""

# Table 5, with ELMo. The difference is not significant.
CONLL2000_F1 = {"base": 96.6, "T": 96.7}

# Table 2's mean gain of T over base, across its 42 pairs of different CoNLL-2012 domains.
MEAN_CROSS_DOMAIN_GAIN = {"chunk": 0.76, "srl": 0.85}
