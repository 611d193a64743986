"""The routes and the socket behind the builder's pages. They are not a public API."""
