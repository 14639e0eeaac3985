params_version: 1
corpus: conll2012
source: wb
target: pt
tasks: [chunk, srl]
lm: elmo-original
profile: paper
conditions: [base, T, CU, U, U+T]
seeds: [0, 1, 2, 3, 4]
