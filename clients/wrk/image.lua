-- Posts one image again and again; reports status counts and the server's stage timings.
local common = dofile(debug.getinfo(1, "S").source:match("^@(.-)[^/]*$") .. "common.lua")

common.report()

function init(args)
   common.upload(args[1] or common.fail("usage: wrk -s image.lua URL -- IMAGE"))
end
