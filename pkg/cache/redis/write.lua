-- Runs the steps of one batch on one shard. Each step is guarded, and so safe to run twice.
--
-- KEYS: the shard's canary, then one key for each step.
-- ARGV: the TTL in seconds, then each step's name and arguments.
-- Returns 0, having written nothing, if the canary is gone.
--
-- Revisions and versions are below 2^53, so they compare exactly as numbers. They are only ever
-- stored as the strings they came as, since Lua would round them to 14 digits.

local call, match, tonumber, unpack = redis.call, string.match, tonumber, unpack
local KEYS, ARGV = KEYS, ARGV
local ttl = ARGV[1]

-- Events that were recorded after they were applied are pruned once a user has more than this.
local PRUNE_ABOVE = 8

local function digits(value) return match(value, '^%d+') or '0' end
local function guard(value) return value and tonumber(digits(value)) or -1 end

-- Each step takes its key and the index of its first argument, and returns the index after its last.
local steps = {}

-- head VALUE. Writing first and undoing saves a call, since a late value is rare.
function steps.head(key, a)
  local old = call('SET', key, ARGV[a], 'EX', ttl, 'GET')
  if old and guard(old) > guard(ARGV[a]) then call('SET', key, old, 'EX', ttl) end
  return a + 1
end

-- witness REVISION: gives a list a revision to be checked against, if the row has no head.
function steps.witness(key, a)
  call('SET', key, ARGV[a], 'EX', ttl, 'NX')
  return a + 1
end

-- forgetHead REVISION: the revision stays, to turn away late fills.
function steps.forgetHead(key, a)
  local old = call('GET', key)
  call('SET', key, guard(old) > guard(ARGV[a]) and digits(old) or ARGV[a], 'EX', ttl)
  return a + 1
end

-- Empties a user's edges. What was dropped can no longer turn away older values, so a floor does.
local function resetEdges(key, floor, cover)
  for _, value in ipairs(call('HVALS', key)) do
    if guard(value) > guard(floor) then floor = digits(value) end
  end
  call('UNLINK', key)
  call('HSET', key, '#floor', floor, '#cover', cover)
  call('EXPIRE', key, ttl)
end

-- forgetEdges REVISION COVER
function steps.forgetEdges(key, a)
  resetEdges(key, ARGV[a], ARGV[a + 1])
  return a + 2
end

-- edges REVISION COVER LIMIT N FIELD... VALUE...
function steps.edges(key, a)
  local revision, cover, n = tonumber(ARGV[a]), ARGV[a + 1], tonumber(ARGV[a + 3])
  local before = a + 3
  local old = call('HMGET', key, '#floor', unpack(ARGV, before + 1, before + n))
  if guard(old[1]) <= revision then
    local set, m = {}, 0
    if cover ~= '' then set[1], set[2], m = '#cover', cover, 2 end
    for i = 1, n do
      if guard(old[i + 1]) <= revision then
        set[m + 1], set[m + 2], m = ARGV[before + i], ARGV[before + n + i], m + 2
      end
    end
    if m > 0 then
      if call('HSET', key, unpack(set)) > 0 and call('HLEN', key) > tonumber(ARGV[a + 2]) then
        resetEdges(key, ARGV[a], 'many')
      end
      call('EXPIRE', key, ttl)
    end
  end
  return before + 2 * n + 1
end

local function addMembers(key, first, last)
  local scored = {}
  for i = first, last do
    scored[#scored + 1] = '0'
    scored[#scored + 1] = ARGV[i]
  end
  if first <= last then call('ZADD', key, unpack(scored)) end
end

local function header(key) return call('ZRANGE', key, '0', '0')[1] end

-- list N HEADER MEMBER..., where N counts the header too.
function steps.list(key, a)
  local last = a + tonumber(ARGV[a])
  if guard(header(key)) <= guard(ARGV[a + 1]) then
    call('DEL', key)
    addMembers(key, a + 1, last)
    call('EXPIRE', key, ttl)
  end
  return last + 1
end

-- patch FROM TO LIMIT REMOVED ADDED MEMBER...
-- A list at any other revision is left behind its row's head, which makes it a miss.
function steps.patch(key, a)
  local lastRemoved = a + 4 + tonumber(ARGV[a + 3])
  local lastAdded = lastRemoved + tonumber(ARGV[a + 4])
  local old = header(key)
  if old and digits(old) == ARGV[a] then
    local extent = match(old, ':%a+$')
    local tail = extent == ':cut' and call('ZRANGE', key, '-1', '-1')[1]
    call('ZREM', key, old, unpack(ARGV, a + 5, lastRemoved))
    addMembers(key, lastRemoved + 1, lastAdded)
    -- Nothing is known of what lies between a cut list's tail and a later entry.
    if tail then call('ZREMRANGEBYLEX', key, '(' .. tail, '+') end
    if call('ZREMRANGEBYRANK', key, ARGV[a + 2], '-1') > 0 then extent = ':cut' end
    call('ZADD', key, '0', ARGV[a + 1] .. extent)
    call('EXPIRE', key, ttl)
  end
  return lastAdded + 1
end

-- forgetList
function steps.forgetList(key, a)
  call('DEL', key)
  return a
end

-- Drops settled events, and then the oldest of those past the limit, which become the user's doubt.
local function prune(key, settled, limit)
  local all, kept, doubt = call('HGETALL', key), {}, nil
  for i = 1, #all, 2 do
    local version = guard(all[i + 1])
    if version <= settled then
      call('HDEL', key, all[i])
    elseif all[i] == '#doubt' then
      doubt = version
    else
      kept[#kept + 1] = {version, all[i], all[i + 1]}
    end
  end
  if #kept <= limit then return end
  table.sort(kept, function(x, y) return x[1] < y[1] end)
  for i = 1, #kept - limit do call('HDEL', key, kept[i][2]) end
  local highest = kept[#kept - limit]
  if not doubt or highest[1] > doubt then call('HSET', key, '#doubt', digits(highest[3])) end
end

-- record SETTLED LIMIT N (FIELD VALUE)...
function steps.record(key, a)
  local after = a + 3 + 2 * tonumber(ARGV[a + 2])
  for i = a + 3, after - 1, 2 do
    local field, value = ARGV[i], ARGV[i + 1]
    if call('HSETNX', key, field, value) == 0 and guard(call('HGET', key, field)) <= guard(value) then
      call('HSET', key, field, value)
    end
  end
  if call('HLEN', key) > PRUNE_ABOVE then prune(key, tonumber(ARGV[a]), tonumber(ARGV[a + 1])) end
  call('EXPIRE', key, ttl)
  return after
end

-- applied FIELD VERSION
function steps.applied(key, a)
  local held = call('HGET', key, ARGV[a])
  if held and guard(held) <= tonumber(ARGV[a + 1]) then call('HDEL', key, ARGV[a]) end
  return a + 2
end

if call('EXISTS', KEYS[1]) == 0 then return 0 end
local a = 2
for k = 2, #KEYS do
  a = steps[ARGV[a]](KEYS[k], a + 1)
end
return 1
