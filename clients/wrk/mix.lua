-- Posts a weighted mix of images and pipelines; reports status counts and the server's stage timings.
local common = dofile(debug.getinfo(1, "S").source:match("^@(.-)[^/]*$") .. "common.lua")

common.report()

local choices, total_weight = {}, 0

local function add_choice(line, folder, place)
   local weight, path, image = line:match("^(%S+)%s+(/%S*)%s+(.+)$")
   weight = tonumber(weight)
   if not (weight and weight > 0) then
      common.fail(place .. ": expected a positive weight, a path and an image, as in: 3 /v1/filter/blur:2 a.jpg")
   end
   common.upload(image:sub(1, 1) == "/" and image or folder .. image)
   total_weight = total_weight + weight
   choices[#choices + 1] = { below = total_weight, request = wrk.format(nil, path) }
end

function init(args)
   local name = args[1] or common.fail("usage: wrk -s mix.lua URL -- MIX_FILE")
   local number = 0
   for raw in common.open(name):lines() do
      number = number + 1
      local line = raw:gsub("^\239\187\191", ""):match("^%s*(.-)%s*$") -- Editors add a byte order mark and CR.
      if line:match("^[^#]") then add_choice(line, name:match("^(.-)[^/]*$"), name .. ":" .. number) end
   end
   if #choices == 0 then common.fail(name .. " lists no requests") end
   math.randomseed(thread_number)
end

function request()
   local point = math.random() * total_weight
   for _, choice in ipairs(choices) do
      if point <= choice.below then return choice.request end
   end
end
