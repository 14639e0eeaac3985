title: Transductive language-model fine-tuning
author: the tlm developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, .conda, .conda-cuda, .*_cache, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: force
  # papermill has already run these.
  exclude_patterns: ["*.ipynb"]
  timeout: -1
  stderr_output: remove

parse:
  myst_enable_extensions: [deflist, dollarmath]

# Their extensions would keep Sphinx from running the chapters side by side.
html: {use_multitoc_numbering: false}
latex: {use_jupyterbook_latex: false}

sphinx:
  config:
    # Jupyter Book's own list has sphinx_thebe, which raises an error in the browser on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_togglebutton
    autodoc_default_options: {members: true, member-order: bysource}
    autodoc_typehints: none
    default_role: literal
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    myst_heading_anchors: 3
    # A browser will not fetch the pages for their summaries when the book is opened from disk.
    html_show_search_summary: false
    html_static_path: [book/_static]
    html_css_files: [tlm.css]
    html_js_files: [explorer.js]
