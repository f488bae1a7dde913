#!lua
-- Apply one batch whole, or not at all. Returns 0 if another commit came first.
-- KEYS: the partition's cursor, then every key that the writes name.
local position, turn, new_position, new_turn, writes, outbox, channel, notice = unpack(ARGV)

local stored = redis.call('HMGET', KEYS[1], 'position', 'turn')
local fenced = (stored[1] or '') ~= position or (stored[2] or '') ~= turn
if fenced then return 0 end

for _, write in ipairs(cmsgpack.unpack(writes)) do
  redis.call(unpack(write))
end
redis.call('HSET', KEYS[1], 'position', new_position, 'turn', new_turn, 'outbox', outbox)
redis.call('PUBLISH', channel, notice)
return 1
