# Fine-tuning DistilBERT, judged by the shorter role labeller of role_labeller.yaml.
plan_version: 1
pairs: [[weblog, reviews]]
params:
  corpus: ewt
  lm: distilbert/distilbert-base-cased
  profile: laptop
  tasks: [srl]
  seeds: [0, 1, 2]
  head: {gradient_clip: 5, epochs: 10, halve_after: 6, halve_every: 1}
  finetuning: {epochs: 4, learning_rate: 0.0001, seed: 0}
changes:
  - {finetuning.epochs: 1}
  - {finetuning.epochs: 12}
  - {finetuning.learning_rate: 0.00003}
  - {finetuning.learning_rate: 0.0003}
  - {sentences.test: 450}
