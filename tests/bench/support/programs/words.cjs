// Counts and sorts made-up words.
function count(round) {
    const counts = new Map();
    for (let i = 0; i < 300000; i++) {
        const word = `w${(i * 31 + round) % 9973}`;
        counts.set(word, (counts.get(word) ?? 0) + 1);
    }
    return [...counts.keys()].sort().length;
}

for (let round = 0; round < 50; round++) count(round);
