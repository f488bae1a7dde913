#!lua flags=allow-oom
-- Drop some entries that are both old and consumed, and return how many.
-- KEYS: the entries, their bounds. ARGV: the consumed position, the oldest time to keep.
local dropped, first = 0, nil
while dropped < 1000 do
  local entry = redis.call('XRANGE', KEYS[1], first and first + 1 or '-', ARGV[1], 'COUNT', 1)[1]
  if not entry or tonumber(entry[2][1]) >= tonumber(ARGV[2]) then break end
  dropped, first = dropped + 1, tonumber(string.match(entry[1], '%d+'))
end
if first then
  redis.call('XTRIM', KEYS[1], 'MINID', first + 1)
  redis.call('HSET', KEYS[2], 'first', first)
end
return dropped
