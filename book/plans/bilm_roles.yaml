# The best change of bilm_chunks.yaml, judged by the role labeller.
plan_version: 1
pairs: [[weblog, reviews]]
params:
  corpus: ewt
  lm: bilm
  profile: laptop
  tasks: [srl]
  seeds: [0, 1, 2]
  finetuning: {epochs: 4, learning_rate: 0.001, frozen_layers: [], pull: 0, seed: 0}
changes:
  - {finetuning.pull: 0.02}
