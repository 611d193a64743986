"""The tool-calling loop, and the protocols that models speak."""
