"""Sentences and spans, the file formats that hold them, and where corpora come from."""
