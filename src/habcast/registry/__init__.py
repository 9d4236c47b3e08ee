"""The import path that registered models of format 1 name as their loader."""
