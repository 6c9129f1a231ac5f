import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { sha256 } from '../system/hash.ts';
import { unlessRefused } from './http.ts';
import type { Person, Service } from './service.ts';

/** The account that a connection writes as. */
export interface Account {
  /** Undefined if the service does not say, and nothing has been posted from this machine yet. */
  is(person: Person): Promise<boolean | undefined>;
  /** Takes the author of a comment that was just posted. */
  learn(author: Person | undefined): Promise<void>;
}

/**
 * Some tokens may comment but not ask whose they are. The author of their comments is therefore kept on
 * disk, so that a restart does not make them strangers to their own.
 */
export function accountOf(
  { settings, connection }: Service,
  ask: () => Promise<string | undefined>,
): Account {
  const { url, app, tokenEnv = '' } = connection;
  const fileOf = (): string =>
    join(settings.home, 'accounts', sha256(`${url} ${app?.id ?? settings.variables[tokenEnv]}`).slice(0, 32));

  async function keep(id: string | undefined): Promise<string | undefined> {
    // This is only a cache.
    if (id)
      await mkdir(dirname(fileOf()), { recursive: true })
        .then(() => writeFile(fileOf(), id))
        .catch(() => undefined);
    return id;
  }

  return {
    async is({ id }) {
      const known = await readFile(fileOf(), 'utf8').catch(() => '');
      if (known && known === id) return true;
      // The account may have been renamed since.
      const own = (await keep(await unlessRefused(ask()))) || known;
      return own ? own === id : undefined;
    },
    learn: async (author) => void (await keep(author?.id)),
  };
}
