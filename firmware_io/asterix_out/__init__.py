"""ASTERIX out: CAT011 tracks and CAT004 alerts."""
