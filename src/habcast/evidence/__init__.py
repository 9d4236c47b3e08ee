"""The rules of evidence: what a record shows, and when "low" may be said. They travel in every model."""
