# The conditions beyond the paper's, with DistilBERT.
plan_version: 1
pairs: [[weblog, reviews]]
params:
  corpus: ewt
  lm: distilbert/distilbert-base-cased
  profile: laptop
  tasks: [chunk, srl]
  seeds: [0]
  finetuning: {epochs: 4, learning_rate: 0.0001, seed: 0}
  conditions: [
    base, T, T+S,
    base-warm, T-warm, T+S-warm,
    base-vote, T-vote, T+S-vote,
    base-self, T-self, T+S-self,
  ]
changes:
  - {continuation.agreement: 1, conditions: [T-self]}
  - {continuation.confidence: 0.8, conditions: [T-self]}
  - {continuation.rate: 1, conditions: [base-warm, T-warm]}
