"""What every layer shares: arrays, seeds, errors, samples and measures."""
