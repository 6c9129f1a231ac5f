import type { ServiceName } from '../config/repo-schema.ts';
import { readNeed } from '../environment/output/needs.ts';
import { SERVERS } from '../environment/services/servers.ts';

/** Looks are a second apart. A suite that only tests its handling of a refusal has moved on by then. */
const LOOKS_THAT_SHOW_A_NEED = 6;
const MOST_LINES_A_LOOK = 200;

interface Watcher {
  stopWhen(output: string): string | undefined;
  missing: ServiceName[];
}

/** Stops tests that keep printing that a service refuses them. This works in every kind of sandbox. */
export function watchForRefusals(isAbsent: (name: ServiceName) => boolean): Watcher {
  const looks = new Map<ServiceName, number>();
  const missing: ServiceName[] = [];
  let read = 0;
  return {
    missing,
    stopWhen(output) {
      const fresh = output.slice(read).split('\n', MOST_LINES_A_LOOK);
      read = output.length;
      const needs = fresh.map((line) => readNeed(line.slice(0, 1_000)));
      for (const name of new Set(needs.flatMap((need) => (need?.kind === 'service' ? need.name : [])))) {
        if (!isAbsent(name)) continue;
        looks.set(name, (looks.get(name) ?? 0) + 1);
        if ((looks.get(name) ?? 0) < LOOKS_THAT_SHOW_A_NEED) continue;
        missing.push(name);
        return `because it keeps trying to reach ${SERVERS[name].title}`;
      }
      return undefined;
    },
  };
}
