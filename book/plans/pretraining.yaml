# The shipped BiLM against its own architecture with random weights.
plan_version: 1
pairs: [[weblog, reviews]]
params:
  corpus: ewt
  lm: bilm
  profile: laptop
  tasks: [srl]
  conditions: [base]
changes:
  - {lm: untrained-bilm}
