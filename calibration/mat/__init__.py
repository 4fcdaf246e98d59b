"""A site printed on paper, and finding its pages in a picture."""
