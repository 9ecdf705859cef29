"""How well a database covers the shapes that can be formed."""
