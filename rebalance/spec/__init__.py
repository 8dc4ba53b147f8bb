"""From a YAML file to a validated, typed spec."""
