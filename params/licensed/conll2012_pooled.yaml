# A benchmark of the paper's Table 5.
params_version: 1
corpus: conll2012
source: all
target: all
tasks: [srl]
lm: elmo-original
profile: paper
conditions: [base, T]
seeds: [0, 1, 2, 3, 4]
