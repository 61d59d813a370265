-- The values that are live across a call make the loop's trace enlarge its frame, and its side
-- traces inherit that.
local function mix(rounds)
    local a, b, c, d, e, f, g, h = 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5
    for round = 1, rounds do
        a, b, c, d = a / 2 + h, b / 3 + 1, c / 2 + 1, d / 5 + math.sin(a)
        e, f, g, h = e / 2 + 1, f / 3 + b, g / 2 + c, h / 7 + 1
        if round % 3 == 0 then
            c = c + math.sin(d)
        elseif round % 5 == 0 then
            f = f + math.cos(e)
        end
    end
    return a + b + c + d + e + f + g + h
end

while os.clock() < 0.6 do
    mix(200000)
end
