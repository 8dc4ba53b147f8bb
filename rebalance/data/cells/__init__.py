"""What a cell means: a number, a date, a category, free text, a label or a gap."""
