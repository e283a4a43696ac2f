-- throughput.lua, but nothing is sent until standard input ends. wrk starts each thread once that has read its
-- images, and its clock only after the last, so the earlier threads would have a head start. load.py ends the
-- input when wrk prints its first line, which it does as the clock starts.
dofile(debug.getinfo(1, "S").source:match("^@(.-)[^/]*$") .. "../../clients/wrk/throughput.lua")
io.stdout:setvbuf("line")

local prepare = wrk.init

function wrk.init(args)
   prepare(args)
   local holder = request and _G or wrk
   local make_request = holder.request
   local is_trial = turn == 0 -- wrk tries the first thread's request before it starts any.
   function holder.request()
      if not is_trial then
         io.read()
         holder.request = make_request
      end
      is_trial = false
      return make_request()
   end
end
