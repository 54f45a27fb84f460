"""How results and refusals look in Jupyter and IPython."""
