"""What every benchmark shares: processes and their meters, figures, and the report."""
