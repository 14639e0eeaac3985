params_version: 1
corpus: ewt
split: study
source: email
target: answers
tasks: [chunk, srl]
lm: bilm
profile: laptop
