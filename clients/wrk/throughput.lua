-- Posts images in turn at the least cost to wrk, and ends with a line of JSON. With no response() hook wrk
-- keeps no answer. One image needs no request() hook either, and then wrk runs no Lua while it measures.
-- With no image it sends GET, for an address that names a stored picture.
local common = dofile(debug.getinfo(1, "S").source:match("^@(.-)[^/]*$") .. "common.lua")

local thread_count = 0

function setup(thread)
   thread:set("turn", thread_count) -- Each starts with another image.
   thread_count = thread_count + 1
end

function init(args)
   common.authorize()
   local requests = {}
   for i = 1, #args do
      common.upload(args[i])
      requests[i] = wrk.format()
   end
   if #requests <= 1 then return end
   function request()
      turn = turn % #requests + 1
      return requests[turn]
   end
end

function done(summary, latency)
   local errors = summary.errors
   local line = '{"answers": %d, "seconds": %.3f, "p50_ms": %.3f, "p99_ms": %.3f, '
      .. '"status_errors": %d, "socket_errors": %d}'
   print(line:format(summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3,
      latency:percentile(99) / 1e3, errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
