"""A user's own documents: reading, adapting to and labelling them, and writing the result."""

from tlm.annotate.job import annotate

__all__ = ["annotate"]
