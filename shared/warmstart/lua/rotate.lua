#!lua flags=allow-oom
-- Once in each horizon, drop the older set of ids and begin a new one.
-- KEYS: the cursor, the newer set, the older set. ARGV: the horizon in seconds.
local now = tonumber(redis.call('TIME')[1])
local last = tonumber(redis.call('HGET', KEYS[1], 'rotated'))
if last and now - last <= tonumber(ARGV[1]) then return end

if last then
  redis.call('UNLINK', KEYS[3])
  if redis.call('EXISTS', KEYS[2]) == 1 then redis.call('RENAME', KEYS[2], KEYS[3]) end
end
redis.call('HSET', KEYS[1], 'rotated', now)
