// Sizes in bytes, for limits and their messages.
export const KiB = 2 ** 10;
export const MiB = 2 ** 20;

export function formatSize(bytes: number): string {
  return bytes < MiB ? `${bytes / KiB} KiB` : `${bytes / MiB} MiB`;
}
