#!lua flags=no-writes
-- The shelf's revision, then the name and value of each document that changed after ARGV[1].
local reply = {redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2] or '0'}
for _, name in ipairs(redis.call('ZRANGE', KEYS[2], '(' .. ARGV[1], '+inf', 'BYSCORE')) do
  reply[#reply + 1] = name
  reply[#reply + 1] = redis.call('HGET', KEYS[1], name)
end
return reply
