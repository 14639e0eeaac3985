# What each profile changes from the defaults. A head's defaults are the paper's Appendix D;
# fine-tuning's are each language model's `default_finetuning`.

paper:
  heads: {chunk: {}, srl: {}}

laptop:
  heads: &laptop_heads
    chunk: &laptop
      hidden: 128
      forget_bias: 1
      learning_rate: 0.002
      # The first gradients, summed over every span, are huge. Unclipped, they stay in Adam's
      # averages for the whole of a short run and stall some seeds.
      gradient_clip: 5
      epochs: 20
      halve_after: 12
      halve_every: 2
    srl: &short
      <<: *laptop
      batch: 16
      epochs: 10
      halve_after: 6
      halve_every: 1

# For T-self, the best on the tuning sets of far domains.
recipe:
  heads: *laptop_heads
  continuation: {agreement: 1}

# Today's usual practice: the language model is trained with the head.
encoder:
  heads:
    chunk: &encoder
      <<: *short
      vector_dropout: 0.1
      encoder_rate: 1.0e-4
      # Four layers do not finish learning in so few epochs.
      layers: 2
      epochs: 6
      halve_after: 3
    srl: *encoder

# The ready labeller's heads, before they learn together with its language model.
ready:
  heads:
    chunk: &ready
      <<: *laptop
      narrow: 192
      layers: 2
      mark_width: 16
      vector_dropout: 0.1
      epochs: 4
      halve_after: 2
      halve_every: 1
    predicate: {<<: *ready, narrow: 64, hidden: 64, epochs: 2, halve_after: 1}
    srl: {<<: *ready, hidden: 192, layers: 4}
  # Adapting to 1,000 sentences has to fit in ten minutes on two cores.
  finetuning: {epochs: 2, frozen_layers: [0]}
  continuation: {epochs: 2, rate: 0.1, sentences: 2000}

quick:
  sentences: {train: 2000, dev: 300, test: 250}
  watched_words: 500
  finetuning: {epochs: 4}
  heads: {chunk: *short, srl: *short}

smoke:
  sentences: {train: 60, dev: 20, test: 20}
  watched_words: 60
  finetuning: {epochs: 2, batch_positions: 128}
  heads:
    chunk: &smoke
      hidden: 24
      layers: 2
      mark_width: 8
      vector_dropout: 0.1
      batch: 4
      learning_rate: 0.01
      epochs: 6
    srl: *smoke
