"""What Warmstart is measured against, each written as a user of that tool would write it."""
