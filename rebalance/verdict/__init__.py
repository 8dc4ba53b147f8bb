"""What a study shows, from its result folder alone: comparing settings, choosing one, and saying so."""
