import { posix } from 'node:path';
import { intersects, Range, subset, validRange } from 'semver';
import type { RuntimeName } from '../../config/repo-schema.ts';
import { versionsOfImages } from './ci/job.ts';
import type { CiTesting } from './ci/testing.ts';
import type { RepoFiles } from './files.ts';

export const VERSION_FILES =
  /(^|\/)(\.nvmrc|\.(node|bun|python|go|java)-version|\.tool-versions|\.?mise\.toml|\.sdkmanrc|rust-toolchain(\.toml)?|runtime\.txt|Dockerfile)$/;

const OWN_FILES: Record<RuntimeName, string[]> = {
  node: ['.nvmrc', '.node-version'],
  bun: ['.bun-version'],
  python: ['.python-version'],
  go: ['.go-version'],
  java: ['.java-version'],
  rust: ['rust-toolchain', 'rust-toolchain.toml'],
};
const TOOL_NAMES: Partial<Record<RuntimeName, string>> = { node: 'node(?:js)?', go: 'go(?:lang)?' };
const NODE_NAMES = ['dubnium', 'erbium', 'fermium', 'gallium', 'hydrogen', 'iron', 'jod', 'krypton'];
const RECENT_NODE = '>=22';

/** Their newer releases build older code, so a version that is named is a minimum. */
const COMPATIBLE: RuntimeName[] = ['go', 'bun'];

/** The release line of a version as people write it: `v20.11.1`, `lts/iron`, `3.12.x`, `temurin-17.0.2`. */
function lineOf(runtime: RuntimeName, written: string): string | undefined {
  const named = NODE_NAMES.indexOf(written.trim().replace('lts/', '').toLowerCase());
  if (runtime === 'node' && named >= 0) return String(10 + 2 * named);
  if (runtime === 'node' && /^(lts(\/\*)?|latest|current|node)$/.test(written.trim())) return RECENT_NODE;
  if (/nightly|pypy|lts|\$/.test(written)) return undefined;

  const [, major, minor] = /(\d+)(?:\.(\d+))?/.exec(written) ?? [];
  if (runtime === 'java' && major === '1') return minor;
  const line = runtime === 'node' || runtime === 'java' ? major : minor && `${major}.${minor}`;
  return line && (COMPATIBLE.includes(runtime) || /^\s*>/.test(written)) ? `>=${line}` : line;
}

/** What satisfies every range. One that contradicts those before it is passed over. */
export function narrow(ranges: (string | undefined)[]): string {
  const usable = ranges.filter(
    (range): range is string => !!range && ![null, '*'].includes(validRange(range)),
  );
  return [...new Set(usable)].reduce((known, range) => {
    const [ours, theirs] = [known, range].map((one) => one.split('||').map((part) => part.trim()));
    const both = (ours ?? []).flatMap((a) => (theirs ?? []).flatMap((b) => overlap(a, b) ?? []));
    const joined = [...new Set(both)].join(' || ');
    return joined && joined.length <= 100 ? joined : known;
  }, '*');
}

function overlap(a: string, b: string): string | undefined {
  if (subset(b, a)) return b;
  if (subset(a, b)) return a;
  const bounds = [a, b].flatMap((range) => new Range(range).set.flat());
  const tightest = (sign: string) =>
    bounds.filter(({ operator }) => operator.startsWith(sign)).sort((x, y) => x.semver.compare(y.semver));
  const both = [tightest('>').at(-1), tightest('<')[0]].join(' ').replaceAll('-0', '').trim();
  return intersects(a, b) ? both : undefined;
}

function pinnedIn(files: RepoFiles, folder: string, runtime: RuntimeName): string | undefined {
  const own = files.text(folder, ...OWN_FILES[runtime]).replace(/#.*/g, '');
  const shared = files.text(folder, '.tool-versions', 'mise.toml', '.mise.toml', '.sdkmanrc');
  const written = [
    own.includes('[toolchain]') ? /channel\s*=\s*(\S+)/.exec(own)?.[1] : own.trim().split('\n')[0],
    new RegExp(`^${TOOL_NAMES[runtime] ?? runtime}[ \\t=]+(.+)`, 'm').exec(shared)?.[1],
  ].find(Boolean);
  if (written) return lineOf(runtime, written);
  return folder === '.' ? undefined : pinnedIn(files, posix.dirname(folder), runtime);
}

function testedIn(ci: CiTesting, runtime: RuntimeName): string | undefined {
  const lines = ci.versionsOf(runtime).map((written) => lineOf(runtime, written));
  const known = [...new Set(lines.filter((line) => line !== undefined))];
  const sorted = known.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  if (runtime === 'rust' || COMPATIBLE.includes(runtime)) return sorted[0]?.replace(/^(?=\d)/, '>=');
  const [first, last] = [sorted[0], sorted.at(-1)];
  // `latest` and the like stand for releases after those that are named.
  const isOpen = lines.some((line) => !line || line.startsWith('>'));
  if (!first || (first === last && !isOpen)) return first;
  // The releases between two that are tested will do, and the worker may have one.
  return `>=${(sorted.find((line) => !line.startsWith('>')) ?? first).replace('>=', '')}${isOpen ? '' : ` <=${last}`}`;
}

/** What the application is deployed on. It counts only when nothing else names a version. */
function deployedOn(files: RepoFiles, folder: string, runtime: RuntimeName): string | undefined {
  const images = [...files.text(folder, 'Dockerfile').matchAll(/^FROM +(?:--\S+ +)?(\S+)/gim)];
  const heroku = files.text(folder, 'runtime.txt').trim().replace('-', ':');
  const [version] = versionsOfImages([heroku, ...images.map(([, image = '']) => image)])[runtime] ?? [];
  return version && runtime !== 'rust' ? lineOf(runtime, version) : undefined;
}

/** A project's range for a runtime: what its manifests require, then its version files, then its CI. */
export function rangeOf(
  files: RepoFiles,
  folder: string,
  ci: CiTesting,
  runtime: RuntimeName,
  required: (string | undefined)[],
): string {
  const stated = narrow([...required, pinnedIn(files, folder, runtime), testedIn(ci, runtime)]);
  return stated === '*' && !ci.job ? narrow([deployedOn(files, folder, runtime)]) : stated;
}

/** A manifest's requirement, with exact versions widened to their release line. */
export function loosened(runtime: RuntimeName, range: string): string {
  return range
    .split('||')
    .map((part) =>
      /^\s*[=~v]*\d+\.\d+(\.(\d+|x))?\s*$/.test(part) ? (lineOf(runtime, part) ?? '*') : part.trim(),
    )
    .join(' || ');
}

/** A requirement of PEP 440 or Poetry as a semver range. Exclusions are left out. */
export function pythonRange(specifier: string): string {
  const clauses = specifier.split(',').flatMap((clause) => {
    const [, operator = '', major, minor, patch] =
      /^\s*([<>=!~^]*)\s*(\d+)(?:\.(\d+))?(\.[\d*]+)?/.exec(clause) ?? [];
    if (!major || operator === '!=') return [];
    const line = minor ? `${major}.${minor}` : major;
    if (operator === '^' || (operator === '~=' && !patch)) return `^${line}`;
    // Python reads `>3.8` as "after 3.8.0", and semver as "from 3.9".
    if (operator.startsWith('>')) return `>=${line}`;
    if (operator === '<' && /[1-9]/.test(patch ?? '')) return `<=${line}`;
    return operator.startsWith('<') ? `${operator}${line}` : line;
  });
  return clauses.join(' ');
}
