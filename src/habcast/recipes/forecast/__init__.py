"""The default recipe: a pooled ensemble on recent records, with a correction for each domain."""
