params_version: 1
corpus: ewt
split: study
source: answers
target: newsgroup
tasks: [chunk, srl]
lm: bilm
profile: laptop
