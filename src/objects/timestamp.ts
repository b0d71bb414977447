// Writes the time as the API server stores it.
/** Now, to the second, so that it reads back as it was written. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}
