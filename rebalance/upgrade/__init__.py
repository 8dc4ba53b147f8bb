"""From what an earlier release stored to today's form. Only the loaders call it, and no other code knows a version."""
