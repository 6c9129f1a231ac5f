/** Resolves on Ctrl-C or a polite kill. npm passes Ctrl-C on a second time, so repeats are ignored. */
export function untilAskedToStop(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
  });
}
