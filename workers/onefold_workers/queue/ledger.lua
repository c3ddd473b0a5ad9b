-- Every change to a job record, each one atomic and safe to repeat.
-- ARGV[1] names the operation, and ARGV[2] holds its arguments as JSON.
--
-- A job's open work is a list of units. The unit LEAD means "run on from the last shared step",
-- and any other is a part of the step that is being shared. A holder claims units under a lease.
--
-- A job uses folders of the store. It also uses a node named after its inputs, which uses the
-- review answers about them.

local LEAD = '-1'
local JOBS, OPEN, READY, SHARING = 'onefold:all', 'onefold:open', 'onefold:ready', 'onefold:sharing'
local LEASES, TOTALS, EXPIRY = 'onefold:leases', 'onefold:totals', 'onefold:expiry'
local ENDED = 'onefold:ended'

local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local a = cjson.decode(ARGV[2])
local record = 'onefold:job:' .. a.job
-- todo: unclaimed units; held: units by holder; tries: by unit; outputs: folder by "step/part".
local todo, held = record .. ':todo', record .. ':held'
local tries, outputs = record .. ':tries', record .. ':outputs'

local function get(field) return redis.call('HGET', record, field) end
local function set(...) redis.call('HSET', record, ...) end
local function is_open() return redis.call('ZSCORE', OPEN, a.job) end
local function lease_name() return a.job .. ' ' .. a.holder end

local function offer(unit, side)
  redis.call(side, todo, unit)
  redis.call('ZADD', READY, get('submitted'), a.job)
end

local function use(user, folders)
  for _, folder in ipairs(folders) do
    redis.call('SADD', 'onefold:uses:' .. user, folder)
    redis.call('SADD', 'onefold:users:' .. folder, user)
  end
end

-- Dates each folder's last use. A date of 0 erases those that nothing else uses: `unused` gets them.
local function stop_using(user, unused)
  for _, folder in ipairs(redis.call('SMEMBERS', 'onefold:uses:' .. user)) do
    redis.call('SREM', 'onefold:users:' .. folder, user)
    local alone = redis.call('EXISTS', 'onefold:users:' .. folder) == 0
    local last_use = a.later[folder] or a.last_use
    if folder:find('^inputs/') then
      if alone then stop_using(folder, unused) end
    elseif alone and last_use == 0 then
      redis.call('ZADD', EXPIRY, 0, folder)
      table.insert(unused, folder)
    else
      redis.call('ZADD', EXPIRY, 'GT', last_use, folder)
    end
  end
  redis.call('DEL', 'onefold:uses:' .. user)
  return unused
end

local function close(state, outcome)
  set('state', state, 'finished', now, 'outcome', outcome)
  redis.call('ZREM', OPEN, a.job)
  redis.call('ZREM', READY, a.job)
  redis.call('SREM', SHARING, a.job)
  redis.call('DEL', todo, held, tries, outputs)
  redis.call('HINCRBY', TOTALS, state, 1)
  redis.call('HINCRBYFLOAT', TOTALS, 'seconds', now - get('submitted'))
  redis.call('HDEL', record, 'waiting_for')
  redis.call('ZADD', ENDED, now, a.job)
  if get('profile') then redis.call('SADD', 'onefold:spent', 'work/' .. a.job) end
  redis.call('XADD', 'onefold:results', '*',
    'job', a.job, 'key', get('key') or '', 'state', state, 'outcome', outcome)
  redis.call('XADD', record .. ':over', '*', 'state', state)
end

local function fail(reason) close('failed', cjson.encode({error = reason})) end

-- Counts the worker time since the lease was last renewed.
local function charge()
  local ends = redis.call('ZSCORE', LEASES, lease_name())
  if ends and is_open() then
    redis.call('HINCRBYFLOAT', record, 'worker_seconds', math.min(now - ends + a.lease, a.lease))
  end
end

-- Ends a claim, and returns its units if the holder still owned them.
local function surrender()
  local units = redis.call('HGET', held, a.holder)
  redis.call('HDEL', held, a.holder)
  redis.call('ZREM', LEASES, lease_name())
  return units and cjson.decode(units)
end

local function keep_outputs()
  for name, folder in pairs(a.outputs) do redis.call('HSET', outputs, name, folder) end
end

local function requeue(counts)
  for _, unit in ipairs(surrender() or {}) do
    if counts then
      local tried = redis.call('HINCRBY', tries, unit, 1)
      if tried >= a.attempts then
        return fail('gave up after ' .. tried .. ' attempts; in the last, ' .. a.reason)
      end
      redis.call('HINCRBY', record, 'retries', 1)
      redis.call('HINCRBY', TOTALS, 'retries', 1)
    end
    offer(unit, 'LPUSH')
  end
end

local op = {}

function op.submit()
  if a.key ~= '' then
    local earlier = redis.call('HGET', 'onefold:keys', a.key)
    if earlier then return earlier end
  end
  if redis.call('EXISTS', record) == 1 then return a.job end
  if redis.call('ZCARD', OPEN) >= a.max_jobs then return false end
  set('id', a.job, 'state', 'queued', 'spec', a.spec, 'submitted', now, 'time_limit', a.time_limit)
  set('format', a.format)
  use(a.job, a.uses)
  if a.key ~= '' then
    set('key', a.key)
    redis.call('HSET', 'onefold:keys', a.key, a.job)
  end
  redis.call('ZADD', JOBS, now, a.job)
  redis.call('ZADD', OPEN, now, a.job)
  offer(LEAD, 'RPUSH')
  return a.job
end

function op.claim()
  local units = redis.call('HGET', held, a.holder)
  if not units then
    if redis.call('LLEN', todo) == 0 then return false end
    -- Parts fit together only if the same software made them all.
    local profile = get('profile')
    if profile and profile ~= a.profile then
      if redis.call('EXISTS', 'onefold:profile:' .. profile, held) > 0 then return false end
      redis.call('DEL', todo, tries, outputs)
      redis.call('RPUSH', todo, LEAD)
      set('profile', a.profile, 'shared', '')
    end
    units = cjson.encode(redis.call('LPOP', todo, a.most))
    if redis.call('LLEN', todo) == 0 then redis.call('ZREM', READY, a.job) end
    redis.call('HSET', held, a.holder, units)
    redis.call('ZADD', LEASES, now + a.lease, lease_name())
    if redis.call('HSETNX', record, 'started', now) == 1 then
      redis.call('HINCRBY', TOTALS, 'started', 1)
      redis.call('HINCRBYFLOAT', TOTALS, 'wait_seconds', now - get('submitted'))
    end
    set('state', 'running', 'claimed', now)
    redis.call('HDEL', record, 'waiting_for')
  end
  return {units, get('spec'), get('shared') or ''}
end

function op.progress()
  if redis.call('HEXISTS', held, a.holder) == 0 then return false end
  set('step', a.step, 'done', a.done, 'parts', a.parts)
  return 1
end

-- The leader hands in what it has made, and opens a step's parts to every worker.
function op.share()
  charge()
  if not surrender() then return false end
  keep_outputs()
  set('shared', a.step, 'step', a.step, 'done', 0, 'parts', a.parts, 'profile', a.profile)
  redis.call('DEL', tries)
  redis.call('SADD', SHARING, a.job)
  for part = 0, a.parts - 1 do offer(part, 'RPUSH') end
  return 1
end

-- Whoever hands in a step's last part makes the lead claimable again.
function op.hand_in()
  charge()
  local units = surrender()
  if not units then return false end
  keep_outputs()
  if redis.call('HINCRBY', record, 'done', #units) == tonumber(get('parts')) then
    offer(LEAD, 'RPUSH')
  end
  return 1
end

function op.finish()
  -- A holder whose first reply was lost must not conclude that its files are unwanted.
  if get('finisher') == a.holder then return 1 end
  charge()
  if not surrender() then return false end
  set('finisher', a.holder)
  use(a.job, a.made)
  close(a.state, a.outcome)
  return 1
end

-- Returns 1 if the holder may go on, and 0 if its job is over and it should be stopped.
function op.renew()
  if not redis.call('ZSCORE', LEASES, lease_name()) then return 1 end
  charge()
  if is_open() and tonumber(get('worker_seconds')) > tonumber(get('time_limit')) then
    fail('the job ran past its time limit of ' .. tonumber(get('time_limit')) .. ' s')
  end
  if not is_open() then
    surrender()
    return 0
  end
  redis.call('ZADD', LEASES, now + a.lease, lease_name())
  return 1
end

-- Returns 1 if a claim was taken back.
function op.release()
  local ends = redis.call('ZSCORE', LEASES, lease_name())
  if not ends or (a.only_expired and tonumber(ends) > now) then return false end
  requeue(a.counts)
  return 1
end

-- The holder has found that the job needs a plugin which it lacks.
function op.reroute()
  if redis.call('HEXISTS', held, a.holder) == 0 then return false end
  requeue(false)
  set('routed', a.spec, 'state', 'queued')
  return 1
end

-- The store is away, which costs the job neither an attempt nor the time that this one took.
function op.postpone()
  if redis.call('HEXISTS', held, a.holder) == 0 then return false end
  charge()
  requeue(false)
  set('worker_seconds', math.max(get('worker_seconds') - a.seconds, 0), 'waiting_for', a.reason)
  if redis.call('EXISTS', held) == 0 then set('state', 'queued') end
  return 1
end

function op.fail()
  if is_open() then fail(a.reason) end
end

function op.cancel()
  if is_open() then close('cancelled', cjson.encode({error = 'the job was cancelled'})) end
end

-- Acknowledging the entry and publishing the refusal are one act, so it is published once.
function op.reject()
  if redis.call('XACK', 'onefold:jobs', a.group, a.entry) == 1 then
    redis.call('XADD', 'onefold:results', '*',
      'job', '', 'key', a.key, 'state', 'rejected', 'outcome', a.outcome)
    redis.call('HINCRBY', TOTALS, 'rejected', 1)
  end
  redis.call('XDEL', 'onefold:jobs', a.entry)
end

function op.use()
  if redis.call('EXISTS', record) == 1 then use(a.user, a.folders) end
end

-- A folder that is in use needs no date, since its last user gives it one.
function op.in_use()
  if redis.call('EXISTS', 'onefold:users:' .. a.folder) == 0 then return false end
  redis.call('ZREM', EXPIRY, a.folder)
  return 1
end

function op.upgrade()
  if redis.call('EXISTS', record) == 0 then return end
  use(a.job, a.uses)
  set('format', a.format)
  if get('finished') then redis.call('ZADD', ENDED, get('finished'), a.job) end
  redis.call('ZREM', EXPIRY, 'results/' .. a.job)
end

function op.forget()
  if get('key') then redis.call('HDEL', 'onefold:keys', get('key')) end
  redis.call('DEL', record, record .. ':over')
  redis.call('ZREM', JOBS, a.job)
  redis.call('ZREM', ENDED, a.job)
  return stop_using(a.job, {})
end

return op[ARGV[1]]()
