params_version: 1
corpus: ewt
split: study
source: answers
target: email
tasks: [chunk, srl]
lm: bilm
profile: laptop
