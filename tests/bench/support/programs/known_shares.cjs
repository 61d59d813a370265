// Three functions do the same work, in the proportions 5 : 3 : 2.

/** @param {number} count @returns {number} */
function work_half(count) {
  let value = 1;
  for (let i = 0; i < count; i++) value = (value * 31 + i) & 0xffff;
  return value;
}

/** @param {number} count @returns {number} */
function work_third(count) {
  let value = 1;
  for (let i = 0; i < count; i++) value = (value * 31 + i) & 0xffff;
  return value;
}

/** @param {number} count @returns {number} */
function work_fifth(count) {
  let value = 1;
  for (let i = 0; i < count; i++) value = (value * 31 + i) & 0xffff;
  return value;
}

const UNIT = 4000000;
let sum = 0;
for (let round = 0; round < 30; round++)
  sum += work_half(5 * UNIT) + work_third(3 * UNIT) + work_fifth(2 * UNIT);
console.log(sum);
