"""The default recipe: a pooled ensemble on recent records, with a network of its own for each domain."""
