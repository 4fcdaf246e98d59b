"""EM trajectory fitting: accuracy, speed, and joins on real radar tracks."""
