#!lua flags=allow-oom
-- Empty the outbox, unless a later commit has filled it again. KEYS: the cursor. ARGV: the turn.
if redis.call('HGET', KEYS[1], 'turn') == ARGV[1] then
  redis.call('HSET', KEYS[1], 'outbox', '')
end
