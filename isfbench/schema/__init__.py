"""What is valid: pydantic models and the table contracts derived from them."""
