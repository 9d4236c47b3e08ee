"""The morning run, its archive and its verification."""
