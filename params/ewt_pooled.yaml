# The five web domains as one: the open stand-in for the paper's role benchmarks.
params_version: 1
corpus: ewt
split: official
source: all
target: all
tasks: [srl]
lm: bilm
profile: laptop
