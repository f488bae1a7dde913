"""Real processes under faults, with an audit of what they made of the events sent to them."""
