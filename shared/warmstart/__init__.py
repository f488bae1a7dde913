"""What the services, the trainer and their callers share."""
