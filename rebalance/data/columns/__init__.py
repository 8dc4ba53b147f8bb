"""What a whole column of a table is: its type, its role, and the matrix columns that it gives."""
