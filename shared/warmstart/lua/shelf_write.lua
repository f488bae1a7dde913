#!lua
-- Store documents and run other writes with them. Returns 0 if the shelf has changed meanwhile.
local expected, revision, documents, writes = unpack(ARGV)
if (redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2] or '0') ~= expected then return 0 end

for _, write in ipairs(cmsgpack.unpack(writes)) do
  redis.call(unpack(write))
end
for _, document in ipairs(cmsgpack.unpack(documents)) do
  redis.call('HSET', KEYS[1], document[1], document[2])
  redis.call('ZADD', KEYS[2], revision, document[1])
end
return 1
