"""The pipeline's stages: read files, call plain functions, write files atomically."""
