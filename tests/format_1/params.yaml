# Invented, model-labelled sentences. It needs no download, and its scores mean nothing.
params_version: 1
corpus: sample
source: news
target: reviews
tasks: [chunk, srl]
lm: bilm
profile: smoke
