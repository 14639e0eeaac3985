# A benchmark of the paper's Table 5. Its corpus is open.
params_version: 1
corpus: conll2000
source: wsj
target: wsj
tasks: [chunk]
lm: elmo-original
profile: paper
conditions: [base, T]
seeds: [0, 1, 2, 3, 4]
