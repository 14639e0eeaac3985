# How `make labeller` trains the ready labeller; see manual/model_card.md.
start: {corpus: ewt, split: official, lm: FacebookAI/roberta-base, profile: ready}
shape: {depth: 9, kept: 3, rank: 24}
epochs: 6
batch_positions: 400
learning_rate: 0.001
# Roles are the hardest, and chunks would otherwise be most of the loss.
weights: {chunk: 0.3, predicate: 1, srl: 1}
# The conditions that are tried on the far tuning sets, and what `adapt` then does by default.
trials: [T-warm, T-self]
adapting: {corpus: ewt, condition: T-warm}
