"""What one cell means by itself: a number, a date, free text or a gap."""
