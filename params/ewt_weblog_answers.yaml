params_version: 1
corpus: ewt
split: study
source: weblog
target: answers
tasks: [chunk, srl]
lm: bilm
profile: laptop
