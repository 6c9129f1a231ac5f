import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, test } from 'vitest';
import { openStore } from '../../../lib/store/store.ts';
import { testSettings } from '../../support/files.ts';
import { testStore } from '../../support/store-suite.ts';

testStore(testSettings);

test('a database from a newer version is refused', async () => {
  const settings = testSettings();
  await (await openStore(settings)).close();
  new Sqlite(join(settings.home, 'hula.db')).exec(
    "insert into kysely_migration values ('9999-future', '2999-01-01')",
  );
  await expect(openStore(settings)).rejects.toThrow('newer version of HULA');
});
