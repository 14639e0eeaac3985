# The laptop role labeller against one of the paper's size, which gets twice the epochs.
plan_version: 1
pairs: [[weblog, reviews]]
params:
  corpus: ewt
  lm: bilm
  profile: laptop
  tasks: [srl]
  conditions: [base]
changes:
  - {head.hidden: 300, head.epochs: 20, head.halve_after: 12, head.halve_every: 2}
