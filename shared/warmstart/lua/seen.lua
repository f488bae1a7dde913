#!lua flags=no-writes
-- Which of these ids are in any of the sets in KEYS? ARGV: the ids, packed in chunks.
local seen = {}
for _, ids in ipairs(cmsgpack.unpack(ARGV[1])) do
  for _, set in ipairs(KEYS) do
    if redis.call('EXISTS', set) == 1 then
      local found = redis.call('SMISMEMBER', set, unpack(ids))
      for i = 1, #ids do
        if found[i] == 1 then seen[#seen + 1] = ids[i] end
      end
    end
  end
end
return seen
