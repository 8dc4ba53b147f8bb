"""The changes in a later file that move a model's scores."""
