"""Array-level solvers: adapters for liblinear and libsvm, and the finish that certifies an hSVM."""
