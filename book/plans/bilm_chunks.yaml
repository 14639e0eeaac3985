# Fine-tuning the shipped BiLM, judged by the chunker.
plan_version: 1
pairs: [[weblog, reviews]]
params:
  corpus: ewt
  lm: bilm
  profile: laptop
  tasks: [chunk]
  seeds: [0, 1, 2]
  finetuning: {epochs: 4, learning_rate: 0.001, frozen_layers: [], pull: 0, seed: 0}
changes:
  - {finetuning.epochs: 1}
  - {finetuning.epochs: 12}
  - {finetuning.learning_rate: 0.0003}
  - {finetuning.learning_rate: 0.003}
  - {sentences.test: 450}
  - {finetuning.grow_vocabulary: false}
  - {finetuning.frozen_layers: [0]}
  - {finetuning.frozen_layers: [1, 2]}
  - {finetuning.pull: 0.02}
