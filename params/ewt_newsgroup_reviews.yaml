params_version: 1
corpus: ewt
split: study
source: newsgroup
target: reviews
tasks: [chunk, srl]
lm: bilm
profile: laptop
