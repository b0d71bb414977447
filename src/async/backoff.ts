// Exponential backoff: `first`, doubled a number of times, up to `longest`.
export function backoff(first: number, times: number, longest: number): number {
  return Math.min(longest, first * 2 ** Math.min(times, 40));
}
