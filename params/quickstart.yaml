# A first look, on a part of CoNLL-2000. These are the notebooks' defaults.
params_version: 1
corpus: conll2000
source: wsj
target: wsj
tasks: [chunk]
lm: distilbert/distilbert-base-cased
profile: quick
