import { parse as parseDotenv } from 'dotenv';
import { isWithin } from '../../../system/paths.ts';
import type { Variables } from '../ci/shell.ts';
import { usableVariables } from '../ci/testing.ts';
import type { RepoFiles } from '../files.ts';

export const SETTINGS_MODULE = /^([^/]+\/){0,3}(config|settings|settings\/(base|common|__init__))\.py$/;

/** A read with no default, through `os.environ`, django-environ, environs, decouple or Starlette. */
const REQUIRED =
  /^[^#\n]*?\b(?:environ\[["']([A-Z]\w*)["']\](?! *=[^=])|(?:env(?:\.\w+)?|config)\(["']([A-Z]\w*)["'](?:, *cast=\w+)?\))/gm;
const EXAMPLES = ['.env.template', '.env.dist', '.env.sample', '.env.example', '.env.test'];

/** Any value of the right form does for these. */
const PLACEHOLDERS: [RegExp, string][] = [
  [/SECRET(_KEY)?$/, 'a-key-for-tests-only-and-for-nothing-else'],
  [/^(SERVER_NAME|ALLOWED_HOSTS)$/, 'localhost'],
];

/** Values for the variables without which a project's settings do not load. */
export function requiredVariables(files: RepoFiles, folder: string): Variables {
  const modules = files.paths.filter((path) => SETTINGS_MODULE.test(path) && isWithin(path, folder));
  const committed = parseDotenv(files.text(folder, '.env'));
  const examples = parseDotenv(files.text(folder, ...EXAMPLES));
  const entries = [...files.text('.', ...modules).matchAll(REQUIRED)].flatMap(([, indexed, called]) => {
    const name = indexed ?? called ?? '';
    const value = examples[name] || PLACEHOLDERS.find(([pattern]) => pattern.test(name))?.[1];
    // An example's address leads nowhere. A service sets its own.
    const isAddress = /^(postgres|mysql|redis|mongodb)\S*:\/\//.test(value ?? '');
    return value && !isAddress && !Object.hasOwn(committed, name) ? [[name, value]] : [];
  });
  return usableVariables(Object.fromEntries(entries));
}
