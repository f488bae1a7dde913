#!lua flags=allow-oom
-- Take or extend a lease, unless another holds it. ARGV: the holder, the term in milliseconds.
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
