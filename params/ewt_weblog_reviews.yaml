params_version: 1
corpus: ewt
split: study
source: weblog
target: reviews
tasks: [chunk, srl]
lm: bilm
profile: laptop
