// Folds the repeats in a stack, as that of an overflow has thousands.

const MAX_CYCLE = 50;
const MIN_TURNS = 3;

/**
 * The stack as stretches, each of `length` frames from `first` that come `turns` times in a row.
 * @param {string[]} frames
 */
export function foldRepeats(frames) {
    const stretches = [];
    for (let first = 0; first < frames.length;) {
        let best = { first, length: 1, turns: 1 };
        for (let length = 1; length <= MAX_CYCLE; length++) {
            let end = first + length;
            while (end < frames.length && frames[end] === frames[end - length]) end++;
            const turns = Math.floor((end - first) / length);
            if (turns >= MIN_TURNS && turns * length > best.turns * best.length + length)
                best = { first, length, turns };
        }
        stretches.push(best);
        first += best.length * best.turns;
    }
    return stretches;
}
