"""Every Prometheus metric."""

from prometheus_client import Counter, Gauge, Histogram

EVENTS = Counter(
    "warmstart_events", "Consumed events, by what became of them", ["topic", "outcome"]
)
LATE_REWARDS = Counter("warmstart_late_rewards", "Rewards that came after their window closed")
QUESTIONNAIRES = Counter(
    "warmstart_questionnaires", "Questionnaires started, by method or `fallback`", ["method"]
)
RECOVERIES = Counter(
    "warmstart_recoveries", "Times that a worker went back to the stored position", ["topic"]
)
COMMIT_SECONDS = Histogram("warmstart_batch_seconds", "Time to apply one batch", ["topic"])
REQUEST_SECONDS = Histogram(
    "warmstart_request_seconds",
    "Time to answer a request",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
LAG = Gauge("warmstart_lag", "Logged events that have not been applied yet", ["topic"])
REDIS_MEMORY = Gauge(
    "warmstart_redis_memory_ratio", "Share of maxmemory that the fullest node uses"
)
MODEL_AGE = Gauge("warmstart_model_age_seconds", "Age of the live version; NaN under the fallback")
