/** Mixes 32 bits, as MurmurHash3 does last. */
export function mix(value: number, key: number): number {
  let bits = Math.imul(value ^ key ^ ((value ^ key) >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** A seed that follows from names alone, so that a change to one table leaves the rows of the others as they were. */
export const seedOf = (...names: string[]): number =>
  [...names.join('\0')].reduce((seed, character) => mix(seed + 1, character.codePointAt(0)!), 0);

/** A shuffle of 0 to `size` - 1 that takes no memory: a Feistel network, applied until the result is in range. */
export function shuffle(size: number, seed: number): (index: number) => number {
  const half = 2 ** Math.max(1, Math.ceil(Math.log2(size) / 2));
  return (index) => {
    do {
      let left = Math.floor(index / half);
      let right = index - left * half;
      for (let round = 0; round < 2; round++) {
        left = (left + mix(right, seed + round)) & (half - 1);
        right = (right + mix(left, ~seed - round)) & (half - 1);
      }
      index = left * half + right;
    } while (index >= size);
    return index;
  };
}
