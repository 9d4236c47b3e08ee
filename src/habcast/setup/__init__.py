"""Making and shaping workspaces."""
