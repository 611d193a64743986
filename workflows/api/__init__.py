"""HTTP routes and the chat socket."""
