"""Trans-Attention against multilateration, beside the paper's other methods."""
