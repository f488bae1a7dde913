#!lua flags=no-writes
-- The name and content of every key that begins with KEYS[1], all as of one moment.
local reply = {}
for _, key in ipairs(redis.call('KEYS', KEYS[1] .. '*')) do
  reply[#reply + 1] = {key, redis.call('DUMP', key)}
end
return reply
