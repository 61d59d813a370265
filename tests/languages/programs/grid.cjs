// Works for a while in two functions. The inner one is recursive, so some of it is never inlined.

/** @param {number} n @returns {number} */
function innerWork(n) {
  return n < 2 ? n : innerWork(n - 1) + innerWork(n - 2);
}

function outerWork() {
  let sum = 0;
  for (let round = 0; round < 200; round++) sum += innerWork(26);
  return sum;
}

outerWork();
