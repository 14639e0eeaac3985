"""The heads: a span chunker and a span role labeller on a frozen language model (Eq. 3)."""
