format: jb-book
root: book/index
parts:
  - caption: The method
    chapters:
      - file: notebooks/01_corpora
      - file: notebooks/02_pretrain_lm
      - file: notebooks/03_transductive_finetune
      - file: notebooks/04_train_task_model
      - file: notebooks/05_evaluate
      - file: notebooks/06_annotate_your_documents
  - caption: Results
    chapters:
      - file: book/claims
      - file: book/table_1
      - file: book/table_2
      - file: book/table_3
      - file: book/table_4
      - file: book/table_5
      - file: book/far
      - file: book/errors
      - file: book/explore
      - file: book/tuning
      - file: book/beyond
  - caption: Appendices
    chapters:
      - file: book/statistics
      - file: book/departures
      - file: book/runs
      - file: book/glossary
      - file: book/references
  - caption: Manual
    chapters:
      - file: book/manual/install
      - file: book/manual/annotate
      - file: book/manual/model_card
      - file: book/manual/reading
      - file: book/manual/python
      - file: book/manual/parameters
      - file: book/manual/corpora
      - file: book/manual/own_data
      - file: book/manual/results
      - file: book/manual/language_models
      - file: book/manual/shipped_bilm
      - file: book/manual/trials
      - file: book/manual/sweep
      - file: book/manual/extending
      - file: book/manual/speed
      - file: book/manual/gpu
      - file: book/manual/command_line
      - file: book/manual/api
      - file: book/manual/stored_formats
      - file: book/manual/development
