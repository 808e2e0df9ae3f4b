-- Sends the requests in a file in turn, and prints what came of them as JSON.
-- Each line of the file is a path and, for a POST, a space and a body.
-- luacheck: globals wrk init request done

local requests, sent = {}, 0

function init(args)
  for line in io.lines(args[1]) do
    local path, body = line:match("^(%S+) ?(.*)$")
    local is_post = body ~= ""
    table.insert(requests, wrk.format(is_post and "POST" or "GET", path, nil, is_post and body or nil))
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"answered": %d, "failed": %d, "micros": %d, "p50_micros": %d, "p99_micros": %d}',
    summary.requests,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    summary.duration,
    latency:percentile(50),
    latency:percentile(99)
  ))
end
