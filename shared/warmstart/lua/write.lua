#!lua
-- Run writes together. KEYS: every key that they name.
for _, write in ipairs(cmsgpack.unpack(ARGV[1])) do
  redis.call(unpack(write))
end
