# A benchmark of the paper's Table 5.
params_version: 1
corpus: conll2005
source: wsj
target: brown
tasks: [srl]
lm: elmo-original
profile: paper
conditions: [base, T]
seeds: [0, 1, 2, 3, 4]
