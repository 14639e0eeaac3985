"""Tables, figures and highlighted sentences for the notebooks and the book."""
