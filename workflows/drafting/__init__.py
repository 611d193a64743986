"""A model writes a draft, or a change to one, from a description. A person accepts it or not."""
