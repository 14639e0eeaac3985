# Fine-tuning DistilBERT.
plan_version: 1
pairs: [[weblog, reviews]]
params:
  corpus: ewt
  lm: distilbert/distilbert-base-cased
  profile: laptop
  tasks: [chunk, srl]
  seeds: [0, 1, 2]
  finetuning: {epochs: 4, learning_rate: 0.0001, seed: 0}
changes:
  - {finetuning.epochs: 1}
  - {finetuning.epochs: 12}
  - {finetuning.learning_rate: 0.00003}
  - {finetuning.learning_rate: 0.0003}
  - {sentences.test: 450}
