"""A saved model: training it, its file, and scoring, testing and explaining with it."""
