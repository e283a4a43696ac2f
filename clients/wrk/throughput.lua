-- Posts one image at the least cost to wrk, and ends with a line of JSON. With no request() or response()
-- hook, wrk formats the request once, keeps no answer and runs no Lua while it measures.
local common = dofile(debug.getinfo(1, "S").source:match("^@(.-)[^/]*$") .. "common.lua")

function init(args)
   common.upload(args[1] or common.fail("usage: wrk -s throughput.lua URL -- IMAGE"))
end

function done(summary, latency)
   local errors = summary.errors
   local line = '{"answers": %d, "seconds": %.3f, "p50_ms": %.3f, "p99_ms": %.3f, '
      .. '"status_errors": %d, "socket_errors": %d}'
   print(line:format(summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3,
      latency:percentile(99) / 1e3, errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
