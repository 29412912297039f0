"""Memory reports as plain data, and their text, JSON and HTML forms."""
