# The laptop role labeller. Settings are spelt out, so that new defaults leave the plan as it is.
plan_version: 1
pairs: [[weblog, reviews]]
params:
  corpus: ewt
  lm: distilbert/distilbert-base-cased
  profile: laptop
  tasks: [srl]
  conditions: [base]
  head:
    batch: 16
    learning_rate: 0.002
    vector_dropout: 0.5
    gradient_clip: 5
    epochs: 20
    halve_after: 12
    halve_every: 2
changes:
  - {head.gradient_clip: null}
  - {head.vector_dropout: 0.25}
  - {head.epochs: 10, head.halve_after: 6, head.halve_every: 1}
