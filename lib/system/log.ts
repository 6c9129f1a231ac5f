import { destination, type Logger, pino } from 'pino';

export type { Logger };

export function createLogger(role: string, level: string): Logger {
  return pino({ name: role, level }, destination({ fd: 2, sync: true }));
}
