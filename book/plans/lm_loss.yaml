# Does T gain with a trained encoder, if the LM's loss on the target is kept while the head trains?
# This was tried after the test sets had been scored, so it has no part in the recipe.
plan_version: 1
pairs: [[weblog, biomedical], [weblog, letters]]
params:
  corpus: far
  tasks: [chunk]
  lm: distilbert/distilbert-base-cased
  profile: encoder
  conditions: [base, T]
  seeds: [0, 1, 2]
changes:
  - {head.lm_loss: 0.1, conditions: [T]}
  - {head.lm_loss: 1, conditions: [T]}
