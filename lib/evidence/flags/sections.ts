import { type ChangedText, isCode, type Line, type Side, sideOf, withoutStrings } from './lines.ts';

/** Stands for whatever encloses a hunk that starts in mid-file. */
export const UNKNOWN = '?';
const DEEPEST = 12;

export interface Placed {
  line: Line;
  /** The sections and keys that hold it, outermost first, with its own key last. */
  within: string[];
  /** What the key is given on this line. */
  value: string;
}

type Reader = (lines: Line[], stack: string[]) => Placed[];

function pushBounded(stack: string[], name: string): void {
  if (stack.push(name) > DEEPEST) stack.splice(1, 1);
}

function popKnown(stack: string[]): void {
  if (stack.at(-1) !== UNKNOWN) stack.pop();
}

const readJson: Reader = (lines, stack) => {
  let key = '';
  return lines.flatMap((line) => {
    const placed: Placed[] = [];
    const place = (value: string): void => {
      placed.push({ line, within: [...stack, key].filter(Boolean), value });
      key = '';
    };
    for (const [token, text = '', colon] of line.text.matchAll(
      /"((?:[^"\\]|\\.)*)"(\s*:)?|[{}[\]]|[\w.-]+/g,
    )) {
      if (colon) key = text;
      else if (token === '{' || token === '[') {
        pushBounded(stack, key);
        key = '';
      } else if (token === '}' || token === ']') popKnown(stack);
      else place(text || token);
    }
    return placed;
  });
};

/** TOML and INI. A line with no key of its own goes on with the value of the key above it. */
function tableReader(isIni: boolean): Reader {
  return (lines, [outer]) => {
    let [table, key] = [outer ?? '', outer ?? ''];
    return lines.flatMap((line): Placed | [] => {
      const header = /^\[\[?([^[\],=]+(?:'[^']*'[^[\]]*)?)\]\]?\s*(#.*)?$/.exec(line.text)?.[1];
      if (header) {
        [table, key] = [header.trim(), ''];
        return { line, within: [table], value: '' };
      }
      const pair = isIni && line.indent > 0 ? null : /^["']?([\w.*/-]+)["']?\s*=(?!=)\s*(.*)/.exec(line.text);
      key = pair?.[1] ?? key;
      return { line, within: [table, key], value: pair?.[2] ?? line.text };
    });
  };
}

const readXml: Reader = (lines, stack) =>
  lines.flatMap((line) => {
    const placed: Placed[] = [];
    for (const [, closes, tag = '', attributes = '', value = ''] of line.text.matchAll(
      /<(\/?)([\w.:-]+)([^<>]*)>?([^<]*)/g,
    )) {
      if (closes) {
        popKnown(stack);
        continue;
      }
      // A plugin's settings are known by its name.
      if (tag === 'artifactId' && /^(plugin|\?)$/.test(stack.at(-1) ?? '') && /plugin/.test(value)) {
        popKnown(stack);
        pushBounded(stack, `plugin ${value}`);
      }
      placed.push({ line, within: [...stack, tag], value: value.trim() || attributes });
      if (!attributes.endsWith('/')) pushBounded(stack, tag);
    }
    return placed;
  });

/** Gradle's blocks, Vite's objects, and the lists that setup.py passes. */
const readBrackets: Reader = (lines, stack) =>
  lines.map((line) => {
    const code = withoutStrings(line.text);
    const name = /^[^={[:]*/.exec(line.text)?.[0].trim() ?? '';
    const placed = { line, within: [...stack, name], value: line.text };
    for (const [bracket] of code.matchAll(/[{}[\]]/g))
      '{['.includes(bracket) ? pushBounded(stack, name) : popKnown(stack);
    return placed;
  });

const readMakefile: Reader = (lines, [outer = '']) => {
  let target = outer;
  return lines.map((line) => {
    if (line.indent === 0) target = /^[^:=?+]*/.exec(line.text)?.[0].trim() ?? '';
    return { line, within: [target], value: line.text };
  });
};

const READERS: [RegExp, Reader][] = [
  [/(^|\/)(package|composer)\.json$/, readJson],
  [/(^|\/)(pyproject\.toml|Cargo\.toml|Pipfile|[^/]*\.versions\.toml)$/, tableReader(false)],
  [/(^|\/)setup\.cfg$/, tableReader(true)],
  [/(^|\/)(pom\.xml|packages\.config|[^/]*\.([cf]sproj|vbproj|props))$/, readXml],
  [/\.gradle(\.kts)?$|(^|\/)(setup\.py|vite\.config\.\w+)$/, readBrackets],
  [/(^|\/)((GNUm|M|m)akefile|[jJ]ustfile)$/, readMakefile],
];

/** Whether what a line means depends on a section, which may start far above the hunk. */
export function hasSections(path: string): boolean {
  return READERS.some(([files]) => files.test(path));
}

export function placeLines({ path, hunks }: ChangedText, side: Side): Placed[] {
  const [, read] = READERS.find(([files]) => files.test(path)) ?? [];
  return hunks.flatMap((hunk) => {
    const lines = sideOf(hunk, side).filter(isCode);
    if (!read) return lines.map((line) => ({ line, within: [], value: line.text }));
    return read(lines, hunk[0]?.number === 1 ? [] : [UNKNOWN]);
  });
}
