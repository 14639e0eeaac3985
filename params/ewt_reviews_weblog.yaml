params_version: 1
corpus: ewt
split: study
source: reviews
target: weblog
tasks: [chunk, srl]
lm: bilm
profile: laptop
