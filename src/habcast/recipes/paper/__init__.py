"""The published method: a same-day map of blooms from weather and ocean fields."""
