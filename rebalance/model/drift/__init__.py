"""What the training rows were like, and the changes in a later file that move the scores."""
