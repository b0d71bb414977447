// Preloaded into a process that runs with --expose-gc, so that its live heap can be measured.
process.on("SIGUSR2", () => globalThis.gc());
