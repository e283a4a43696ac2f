-- Posts images in turn at the least cost to wrk, and ends with a line of JSON. With no response() hook wrk
-- keeps no answer. One image needs no request() hook either, and then wrk runs no Lua for each request.
-- With no image it sends GET, for an address that names a stored picture.
local common = dofile(debug.getinfo(1, "S").source:match("^@(.-)[^/]*$") .. "common.lua")

local thread_count = 0

function setup(thread)
   thread:set("turn", thread_count) -- Each starts with another image.
   thread_count = thread_count + 1
end

-- wrk starts each thread after its init(), but its clock only after the last. So that no thread gets a head
-- start, all but the first read the images once they run. The first decides whether wrk calls request() once
-- or for each request.
function init(args)
   common.authorize()
   local requests = {}
   local function prepared(i)
      if not requests[i] then
         common.upload(args[i])
         requests[i] = wrk.format()
      end
      return requests[i]
   end
   local is_first = turn == 0
   for i = 1, is_first and #args or 0 do prepared(i) end
   if #args == 0 or (#args == 1 and is_first) then return end
   function request()
      turn = turn % #args + 1
      return prepared(turn)
   end
end

function done(summary, latency)
   local errors = summary.errors
   local line = '{"answers": %d, "seconds": %.3f, "p50_ms": %.3f, "p99_ms": %.3f, '
      .. '"status_errors": %d, "socket_errors": %d}'
   print(line:format(summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3,
      latency:percentile(99) / 1e3, errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
