// What the proxy and its relay thread say to each other.

/** Link n has the sides 2n and 2n + 1: its client, and its server. */
export interface Link {
  link: number;
  descriptors: [number, number];
  /** What had been read from each side before the thread took over. */
  unsent: [Uint8Array, Uint8Array];
}

export type ToRelay = Link | 'stop-copying' | 'end';

/** `wakeDescriptor` is to be written to after each message. Without one, the thread cannot work here. */
export type FromRelay = { wakeDescriptor: number | undefined } | { passages: Uint8Array } | 'overrun';

/** Each passage starts with its side and length as 32 bits, and then its time. A length of 0 ends its link. */
export const PASSAGE = { side: 0, length: 4, atMs: 8, bytes: 16 };
