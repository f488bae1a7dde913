"""The command line, the local stack, file reading, replay and pages."""
