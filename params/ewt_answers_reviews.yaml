params_version: 1
corpus: ewt
split: study
source: answers
target: reviews
tasks: [chunk, srl]
lm: bilm
profile: laptop
