"""A study's parameters, conditions and stages, the store that reuses them, and the ledger."""
