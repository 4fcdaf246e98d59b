"""What traffic shows of a site: the routes that it takes, and its sensors' offsets."""
