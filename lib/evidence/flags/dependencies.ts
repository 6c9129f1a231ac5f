import { type ChangedText, isFixtureOrVendored, type Side } from './lines.ts';
import { type Placed, placeLines, UNKNOWN } from './sections.ts';
import type { Sighting, Wording } from './sighting.ts';

const ADDED: Wording = {
  kind: 'dependency-added',
  one: '{names} is a new dependency.',
  many: '{count} dependencies are new: {names}.',
};

type Names = (string | undefined)[];
type Read = (placed: Placed, previous: Placed | undefined) => Names;

const VERSION = /^([~^<>=v ]{0,3}\d+(\.[\dx*]|$)|\*$|latest$|npm:|git(hub:|\+))/;
/** Keys whose value is a version too. */
const NOT_PACKAGES =
  /^(version|node|npm|yarn|pnpm|vscode|php|ext-.*|python|edition|(rust|python|target|min)[-_]?version|requires-python|resolver|msrv)$/;

const fromJson: Read = ({ within, value }) => {
  const [name = '', section = ''] = within.toReversed();
  const isListed = /^((dev|peer|optional)D|d)ependencies$|^require(-dev)?$/.test(section);
  const isLikely = section === UNKNOWN && VERSION.test(value) && /\D/.test(value);
  return (isListed || isLikely) && !NOT_PACKAGES.test(name) && !value.startsWith('workspace:') ? [name] : [];
};

function requirementName(text: string): string | undefined {
  const name = /[#&]egg=([\w.-]+)/.exec(text) ?? /^([A-Za-z][\w.-]*)\s*($|[[<>=!~;@(#])/.exec(text);
  return name?.[1] ?? /^(?:-e )?(git\+\S+?)(?:@[^/]*)?$/.exec(text)?.[1];
}

function quotedRequirements(text: string, needsVersion: boolean): Names {
  return [...text.matchAll(/(["'])(.*?)\1(\s*:)?/g)]
    .filter(
      ([, , inner = '', colon]) => !colon && (!needsVersion || /^[\w.[\],-]+ ?[<>=~!]=? ?\d/.test(inner)),
    )
    .map(([, , inner = '']) => requirementName(inner));
}

function fromTable({ within: [table = '', key = ''], value, line }: Placed): Names {
  const own = /dependencies\.([\w-]+)$/.exec(table)?.[1];
  if (own) return key ? [] : [own];
  const isListed = /(^|[.-])dependencies$|^(dev-)?packages$/.test(table);
  const isLikely =
    table === UNKNOWN &&
    (/^\{.*\b(version|git) ?=/.test(value) || /^["'][~^<>=]{0,2}\d+(\.[\d*]|["'])/.test(value));
  const isLocal = /\b(path ?=|workspace ?= ?true)/.test(line.text);
  const isKeyLine = value !== line.text;
  return (isListed || isLikely) && isKeyLine && !isLocal && !NOT_PACKAGES.test(key)
    ? [key.split('.')[0]]
    : [];
}

const fromPyproject: Read = (placed) => {
  const [table = '', key = ''] = placed.within;
  if (
    /optional-dependencies$|^dependency-groups$/.test(table) ||
    /^((dev-)?dependencies|requires)$/.test(key)
  )
    return quotedRequirements(placed.value.replace(/\{.*?\}/g, ''), false);
  return [...fromTable(placed), ...(table === UNKNOWN ? quotedRequirements(placed.value, true) : [])];
};

const fromSetupCfg: Read = ({ within: [table = '', key = ''], value }) => {
  const isListed = /_requires?$/.test(table) || (/_requires?$/.test(key) && key !== 'python_requires');
  return isListed || (table === UNKNOWN && /^[\w.-]+ ?[<>=~]= ?\d/.test(value))
    ? [requirementName(value)]
    : [];
};

const fromSetupPy: Read = ({ within, value }) =>
  quotedRequirements(
    value,
    !within.some((name) => /(?<!python_)(require(s|ments)?|deps|dependencies)$/i.test(name)),
  );

const fromMaven: Read = ({ within, value }, previous) => {
  const [tag, parent = ''] = within.toReversed();
  const group = previous?.within.at(-1) === 'groupId' ? previous.value : undefined;
  const isListed = /^(dependency|plugin\b.*|path|extension)$/.test(parent) || (parent === UNKNOWN && group);
  return tag === 'artifactId' && isListed ? [group ? `${group}:${value}` : value] : [];
};

const fromGradle: Read = ({ value }) => {
  const plugin = /^id[ (]+["']([\w.-]+)["']\)? version/.exec(value)?.[1];
  if (
    !/^(\w*([iI]mplementation|[aA]pi|[cC]ompile|[rR]untime|Processor)(Only)?|classpath|kapt|ksp)\b/.test(
      value,
    )
  )
    return [plugin];
  const map = /group ?[:=] ?["']([\w.-]+)["'], ?name ?[:=] ?["']([\w.-]+)/.exec(value);
  return [map ? `${map[1]}:${map[2]}` : /["']([\w.-]+:[\w.-]+)[:"']/.exec(value)?.[1]];
};

const fromCatalog: Read = ({ value }) => {
  const map = /group ?= ?"([\w.-]+)", ?name ?= ?"([\w.-]+)/.exec(value);
  return [map ? `${map[1]}:${map[2]}` : /"([\w.-]+:[\w.-]+)[:"]/.exec(value)?.[1]];
};

const fromNuGet: Read = ({ within, value }) =>
  /^(PackageReference|PackageVersion|package)$/.test(within.at(-1) ?? '')
    ? [/\b(?:Include|id)="([^"]+)"/.exec(value)?.[1]]
    : [];

const fromConda: Read = ({ value }) => [
  /^- (?!conda-forge|defaults|bioconda)(?:[\w-]+::)?([\w.-]+)\s*($|[<>=#[])/.exec(value)?.[1],
];

const fromGoMod: Read = ({ value }) =>
  /=>|\/\/ indirect/.test(value)
    ? []
    : [/^(?:require )?([\w-]+\.[\w./~-]+?)(?:[/.]v\d+)? v\d/.exec(value)?.[1]];

const MANIFESTS: [ecosystem: string, RegExp, Read][] = [
  ['npm', /(^|\/)package\.json$/, fromJson],
  ['composer', /(^|\/)composer\.json$/, fromJson],
  [
    'pypi',
    /(^|\/)([\w-]*requirements[\w.-]*|requirements\/[^/]+)\.(txt|in)$/,
    ({ value }) => [requirementName(value)],
  ],
  ['pypi', /(^|\/)pyproject\.toml$/, fromPyproject],
  ['pypi', /(^|\/)Pipfile$/, fromTable],
  ['pypi', /(^|\/)setup\.cfg$/, fromSetupCfg],
  ['pypi', /(^|\/)setup\.py$/, fromSetupPy],
  ['conda', /(^|\/)environment[\w-]*\.ya?ml$/, fromConda],
  ['go', /(^|\/)go\.mod$/, fromGoMod],
  ['cargo', /(^|\/)Cargo\.toml$/, fromTable],
  ['maven', /(^|\/)pom\.xml$/, fromMaven],
  ['maven', /\.gradle(\.kts)?$/, fromGradle],
  ['maven', /\.versions\.toml$/, fromCatalog],
  [
    'gem',
    /(^|\/)Gemfile$|\.gemspec$/,
    ({ value }) => [/^(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)/.exec(value)?.[1]],
  ],
  ['nuget', /\.([cf]sproj|vbproj|props)$|(^|\/)packages\.config$/, fromNuGet],
];

interface Dependency extends Pick<Placed, 'line'> {
  name: string;
  key: string;
}

function dependenciesOn(file: ChangedText, side: Side): Dependency[] {
  const [ecosystem, , read] = MANIFESTS.find(([, files]) => files.test(file.path)) ?? [];
  if (!read || isFixtureOrVendored(file.path)) return [];
  // A module that was needed only by another is in the build already.
  const asRead = (placed: Placed): Placed =>
    side === 'old' ? { ...placed, value: placed.value.replace('// indirect', '') } : placed;
  return placeLines(file, side).flatMap((placed, at, all) =>
    read(asRead(placed), all[at - 1]).flatMap((name) => {
      const normal = name?.toLowerCase().replace(/[_.]/g, '-');
      return name ? { name, key: `${ecosystem} ${normal}`, line: placed.line } : [];
    }),
  );
}

/** A name that any of the changed manifests had before is a new version or a move, and no new dependency. */
export function findNewDependencies(files: ChangedText[]): Sighting[] {
  const known = new Set(files.flatMap((file) => dependenciesOn(file, 'old')).map(({ key }) => key));
  return files.flatMap((file) =>
    dependenciesOn(file, 'new').flatMap(({ name, key, line }) => {
      if (line.mark !== '+' || known.has(key)) return [];
      known.add(key);
      return { wording: ADDED, path: file.path, line, name };
    }),
  );
}
