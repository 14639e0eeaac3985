"""What tlm refuses to read. Each is far above real use, and stops a stray file filling memory."""

# CoNLL-2012's longest sentence has 275 words. A chunker's memory grows with the square.
SENTENCE_WORDS = 1000
BRACKET_DEPTH = 200
LINE_CHARACTERS = 50_000_000
FILE_BYTES = 2_000_000_000
