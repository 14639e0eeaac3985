# The paper's chunking benchmark, in full.
params_version: 1
corpus: conll2000
source: wsj
target: wsj
tasks: [chunk]
lm: distilbert/distilbert-base-cased
profile: laptop
