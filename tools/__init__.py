"""What a model may call, and the guarded ways out."""
