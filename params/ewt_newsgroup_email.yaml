params_version: 1
corpus: ewt
split: study
source: newsgroup
target: email
tasks: [chunk, srl]
lm: bilm
profile: laptop
