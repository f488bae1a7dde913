#!lua
-- Append entries to the embedded log. An entry's id is END-COUNT: where its events end, and how
-- many they are. KEYS: the entries, their bounds. ARGV: a count and packed events for each entry.
local now = redis.call('TIME')
local time = string.format('%d', now[1] * 1000 + math.floor(now[2] / 1000))
local last
for i = 1, #ARGV, 2 do
  last = redis.call('HINCRBY', KEYS[2], 'end', ARGV[i])
  redis.call('XADD', KEYS[1], string.format('%d-%s', last, ARGV[i]), time, ARGV[i + 1])
end
return last
