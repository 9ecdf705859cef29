"""Seeded stand-ins for data that is out of reach. No model may import them."""
