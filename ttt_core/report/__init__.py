"""Cards, comparisons, and the document that holds them."""
