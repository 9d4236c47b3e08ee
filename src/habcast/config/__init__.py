"""The settings in params.yaml."""
