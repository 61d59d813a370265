-- Counts and sorts made-up words.
local function count(round)
    local counts, words = {}, {}
    for i = 1, 300000 do
        local word = "w" .. (i * 31 + round) % 9973
        counts[word] = (counts[word] or 0) + 1
    end
    for word in pairs(counts) do
        words[#words + 1] = word
    end
    table.sort(words)
end

for round = 1, 60 do
    count(round)
end
