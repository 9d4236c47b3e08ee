"""`habcast inspect`: what the readers and checks make of one file."""
