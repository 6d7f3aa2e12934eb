// These give the values that pgbench gives, so that a script touches the same rows in both tools.

const uint64 = (value: bigint): bigint => BigInt.asUintN(64, value);
const rotateLeft = (value: bigint, bits: bigint): bigint => uint64(value << bits) | (value >> (64n - bits));
const foldDown = (value: bigint, bits: bigint): bigint => value ^ (value >> bits);

export function murmur2(value: bigint, seed: bigint): bigint {
  const scramble = (word: bigint): bigint => uint64(word * 0xc6a4a7935bd1e995n);
  const block = scramble(foldDown(scramble(value), 47n));
  const mixed = scramble(uint64(seed) ^ scramble(8n) ^ block);
  return BigInt.asIntN(64, foldDown(scramble(foldDown(mixed, 47n)), 47n));
}

export function fnv1a(value: bigint, seed: bigint): bigint {
  let hash = 0xcbf29ce484222325n ^ uint64(seed);
  for (let shift = 0n; shift < 64n; shift += 8n) hash = uint64((hash ^ ((value >> shift) & 255n)) * 0x100000001b3n);
  return BigInt.asIntN(64, hash);
}

/** xoroshiro128**, seeded by splitmix64. */
function wordsFrom(seed: bigint): () => bigint {
  const splitMix = (step: bigint): bigint => {
    const first = uint64(foldDown(uint64(seed + step * 0x9e3779b97f4a7c15n), 30n) * 0xbf58476d1ce4e5b9n);
    return foldDown(uint64(foldDown(first, 27n) * 0x94d049bb133111ebn), 31n);
  };
  let [low, high] = [splitMix(1n), splitMix(2n)];
  return () => {
    const word = uint64(rotateLeft(uint64(low * 5n), 7n) * 9n);
    const both = low ^ high;
    [low, high] = [rotateLeft(low, 24n) ^ both ^ uint64(both << 16n), rotateLeft(both, 37n)];
    return word;
  };
}

const bitLength = (value: bigint): bigint => BigInt(value.toString(2).length);

/** The place of `value` in a pseudorandom permutation of 0 to `size` - 1. */
export function permute(value: bigint, size: bigint, seed: bigint): bigint {
  if (size < 2n) return 0n;
  const nextWord = wordsFrom(seed);
  const bits = bitLength(size) - 1n;
  const mask = (1n << bits) - 1n;
  const shuffleLowEnd = (place: bigint): bigint => {
    const multiplier = nextWord() | 1n;
    const mixed = ((place * multiplier) ^ nextWord()) & mask;
    return place > mask ? place : ((mixed << 1n) & mask) | (mixed >> (bits - 1n));
  };
  const nextOffset = (): bigint => {
    const offset = nextWord() >> (64n - bitLength(size - 1n));
    return offset < size ? offset : nextOffset();
  };
  let place = uint64(value) % size;
  for (let round = 0; round < 6; round++) {
    const mirrored = shuffleLowEnd(size - 1n - shuffleLowEnd(place));
    place = (size - 1n - mirrored + nextOffset()) % size;
  }
  return place;
}
