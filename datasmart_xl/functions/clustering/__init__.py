"""Finding clusters and describing them."""
