import { errorAt } from './lines.ts';
import { type FilePatch, headerOf } from './parse.ts';

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const LONGEST_NAMES = 10_000;
/** `diff -N` dates a missing file at the epoch, in local time. */
const ABSENT = /^\/dev\/null(\s|$)|\t(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? /;

/** Paths from the root of the repository. A new file has no `from`, and a deleted one no `to`. */
export interface LocatedPatch extends FilePatch {
  from?: string;
  to?: string;
}

type Exists = (path: string) => boolean;

/** `git apply` drops the first folder of every name, whether or not it is a prefix. This works out which it is. */
export function locateFiles(files: FilePatch[], exists: Exists): LocatedPatch[] {
  const prefixes = new Set(['b/']);
  for (const [before, after] of files.map(({ names }) => names?.map(nameIn) ?? []))
    if (before && after && differInPrefix(before, after)) prefixes.add(prefixOf(after));

  return files.map((file) => {
    const [from, to] = [/^(rename|copy) from /, /^(rename|copy) to /].map((name) => headerOf(file, name));
    if (from && to) {
      if (!file.gitNames?.endsWith(to.replace(/^"/, '')) && !file.gitNames?.endsWith(`${to}"`))
        throw errorAt(file.line, 'this line and the "to" line below it name different files.');
      return { ...file, from: unquote(from), to: unquote(to) };
    }

    const path = file.gitNames === undefined ? plainPath(file, prefixes, exists) : gitPath(file);
    const [lacksOld, lacksNew] = file.names?.map((name) => ABSENT.test(name)) ?? [];
    const isNew =
      lacksOld || headerOf(file, /^new file /) || (!file.gitNames && startsEmpty(file) && !exists(path));
    const isDeleted = lacksNew || headerOf(file, /^deleted file /);
    return { ...file, from: isNew ? undefined : path, to: isDeleted ? undefined : path };
  });
}

/** git writes the path twice: the same with `diff.noprefix`, and otherwise after two different prefixes. */
function gitPath({ line, gitNames = '', names }: FilePatch): string {
  const both = gitNames.slice(0, LONGEST_NAMES);
  for (const { index } of both.matchAll(/ /g)) {
    const [before, after] = [unquote(both.slice(0, index)), unquote(both.slice(index + 1))];
    if (before !== after && !differInPrefix(before, after)) continue;
    const path = before === after ? after : withoutPrefix(after);
    const known = [before, after, path, '/dev/null'];
    if ((names ?? []).every((name) => known.includes(nameIn(name)) || known.includes(nameIn(name).trimEnd())))
      return path;
  }
  throw errorAt(line, 'the header names different files, and is no rename. Make the patch with git diff.');
}

/** Other tools write whatever names they were given, so the base has to settle what is meant. */
function plainPath(file: FilePatch, prefixes: Set<string>, exists: Exists): string {
  const names = (file.names ?? []).map(nameIn).filter((name) => name !== '/dev/null');
  const [before = '', after = before] = names;
  const hasPrefixes = differInPrefix(before, after);
  if (hasPrefixes && (before.startsWith('a/') || !exists(before))) return withoutPrefix(after);
  if (names.length === 1 && startsEmpty(file))
    return prefixes.has(prefixOf(after)) ? withoutPrefix(after) : after;

  const mayBePrefixed = (name: string): boolean =>
    hasPrefixes || /^[ab]\//.test(name) || (!names.some(exists) && names.length === 1);
  const readings = names.flatMap((name) => (mayBePrefixed(name) ? [name, withoutPrefix(name)] : name));
  const [path = after, other] = new Set(readings.filter(exists));
  if (other)
    throw errorAt(file.line, 'the header could mean either of two files. Make the patch with git diff.');
  return path;
}

function startsEmpty({ hunks }: FilePatch): boolean {
  return hunks.length === 1 && hunks[0]?.oldStart === 0;
}

function prefixOf(name: string): string {
  return name.slice(0, name.indexOf('/') + 1);
}

function withoutPrefix(name: string): string {
  return name.slice(prefixOf(name).length);
}

function differInPrefix(before: string, after: string): boolean {
  const arePrefixed = prefixOf(before) !== '' && prefixOf(after) !== '';
  return arePrefixed && before !== after && withoutPrefix(before) === withoutPrefix(after);
}

/** A date may follow the name, after a tab that a terminal may have turned into spaces. */
function nameIn(header: string): string {
  return unquote(header.replace(/(\t| {1,8}\d{4}-\d\d-\d\d \d\d:).*/, ''));
}

function unquote(name: string): string {
  if (!/^".*"$/.test(name)) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

export function quote(name: string): string {
  return `"${name.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}
