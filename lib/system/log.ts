import { destination, type Logger, pino } from 'pino';

export type { Logger };

/** JSON lines on standard error. Each passes through `clean`, whoever wrote it. */
export function createLogger(role: string, level: string, clean = (line: string) => line): Logger {
  return pino({ name: role, level, hooks: { streamWrite: clean } }, destination({ fd: 2, sync: true }));
}
