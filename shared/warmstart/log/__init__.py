"""The event log: one interface over Redis Streams and Kafka."""
