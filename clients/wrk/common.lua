-- What image.lua and mix.lua share: building a request, and tallying the answers.
-- wrk gives each thread its own Lua state, so the tallies are globals that report() collects by name.
local common = {}

local STAGES = { "queue", "decode", "h2d", "filter", "encode", "d2h", "total" }
local threads = {}

function common.fail(message)
   io.stderr:write(message, "\n")
   os.exit(2)
end

function common.open(name)
   local file, problem = io.open(name, "rb")
   return file or common.fail(problem)
end

function common.authorize()
   local token = os.getenv("FILTERD_TOKEN")
   wrk.headers["Authorization"] = token and "Bearer " .. token
end

-- Sets the method, body and token of wrk's default request.
function common.upload(image)
   local file = common.open(image)
   wrk.method = "POST"
   wrk.body = file:read("*a") or common.fail(image .. " is not a file")
   file:close()
   common.authorize()
end

local function header(headers, wanted)
   for name, value in pairs(headers) do
      if name:lower() == wanted then return value end -- Proxies change the case.
   end
end

local function tally(status, headers, body)
   statuses[status] = (statuses[status] or 0) + 1
   if status >= 400 and not details[status] then
      details[status] = body:sub(1, 400):gsub("%c", " ")
   end
   local timing = header(headers, "x-timing")
   if not timing then return end
   timed = timed + 1
   for _, stage in ipairs(STAGES) do
      local ms = tonumber(timing:match('"' .. stage .. '_ms":%s*([%d.]+)')) or 0
      sums[stage] = (sums[stage] or 0) + ms
      peaks[stage] = math.max(peaks[stage] or 0, ms)
   end
end

local function merged(name, combine)
   local all = {}
   for _, thread in ipairs(threads) do
      for key, value in pairs(thread:get(name)) do
         all[key] = all[key] and combine(all[key], value) or value
      end
   end
   return all
end

local function add(a, b) return a + b end
local function first(a) return a end

local function report_statuses()
   local counts, examples, order = merged("statuses", add), merged("details", first), {}
   for status in pairs(counts) do order[#order + 1] = status end
   table.sort(order)
   print("\nStatus   Answers")
   for _, status in ipairs(order) do
      print(("%-6d %9d%s"):format(status, counts[status], examples[status] and "  " .. examples[status] or ""))
   end
end

local function report_stages()
   local count = 0
   for _, thread in ipairs(threads) do count = count + thread:get("timed") end
   if count == 0 then return end
   local sum, peak = merged("sums", add), merged("peaks", math.max)
   print("\nStage    Mean ms    Max ms")
   for _, stage in ipairs(STAGES) do
      print(("%-6s %9.3f %9.3f"):format(stage, sum[stage] / count, peak[stage]))
   end
end

-- Defines wrk's setup, response and done hooks.
function common.report()
   statuses, details, sums, peaks, timed = {}, {}, {}, {}, 0
   response = tally
   function setup(thread)
      threads[#threads + 1] = thread
      thread:set("thread_number", #threads)
   end
   function done()
      report_statuses()
      report_stages()
   end
end

return common
