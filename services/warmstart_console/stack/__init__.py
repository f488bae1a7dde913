"""Running a stack: its Redis and Kafka children, its folder, and its server."""
