"""Transductive language-model fine-tuning for chunking and semantic role labelling."""

__version__ = "0.1.0"
