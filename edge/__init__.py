"""The camera box: frames in, lines and reports out."""
