"""Every limit on input. What passes one is refused with a message that names it."""

ID_LENGTH = 200
TITLE_LENGTH = 500
EVENT_BYTES = 64 * 1024
BODY_BYTES = 8 * 1024 * 1024
EVENTS_PER_REQUEST = 10_000
ITEMS_PER_REQUEST = 100_000
RECOMMENDATIONS = 1_000
RATINGS_PER_USER = 50_000
ARMS = 10_000
POLICIES = 20
STAGES = 30
STAGE_LENGTH = 100
REWARD_WINDOW_SECONDS = 30 * 86_400
LATEST_TIME = 4_102_444_800
"""The year 2100, so that milliseconds are never taken for seconds."""
