/** `first`, doubled so many times, and at most `longest`. Every back-off grows this way. */
export function doubled(first: number, times: number, longest: number): number {
  return Math.min(longest, first * 2 ** Math.min(times, 40));
}
