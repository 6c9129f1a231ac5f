import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { describeFieldError, validate } from '../../contracts/validation.ts';
import { InputError, messageOf } from './errors.ts';

/** Text from a web page or a chat brings these along, and YAML would read them as part of a key or value. */
const PASTE_ERRORS: [RegExp, string][] = [
  [/^```/, 'has a Markdown code fence. Remove it.'],
  [/^(-|\S+:)?\u00a0/, 'has a no-break space. Use ordinary spaces.'],
  [/^[“‘][^“‘]*[”’]$/, 'has curly quotes. Use straight ones.'],
];

/**
 * Reads YAML or JSON against a schema. An error is named with its file, line and key. With `holdsProse`,
 * what looks like a comment after a value is refused, since it is likelier part of the sentence.
 */
export function parseYaml<T>(
  text: string,
  schema: z.ZodType<T>,
  fileName: string,
  { holdsProse = false } = {},
): T {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const errorAt = (offset: number, message: string): InputError =>
    new InputError(`${fileName}, line ${Math.max(1, lineCounter.linePos(offset).line)}: ${message}`);

  visit(document, {
    Scalar(_key, { type, source = '', range }) {
      const found = type === 'PLAIN' && PASTE_ERRORS.find(([pattern]) => pattern.test(source));
      if (found) throw errorAt(range?.[0] ?? 0, found[1]);
      if (holdsProse && type === 'PLAIN' && range && /^[ \t]+#/.test(text.slice(range[1])))
        throw errorAt(range[1], 'has a #, which would cut the text there. Put the text in quotes.');
    },
    Alias(_key, alias) {
      if (!alias.resolve(document))
        throw errorAt(alias.range?.[0] ?? 0, 'starts with a *. Put the value in quotes.');
    },
  });
  const [syntaxError] = document.errors;
  if (syntaxError) throw errorAt(syntaxError.pos[0], syntaxError.message);

  let value: unknown;
  try {
    // A key with nothing under it is what commenting out its entries leaves behind.
    value = document.toJS({
      reviver: (key, entry) => (entry === null && isBlank(document, key) ? undefined : entry),
    });
  } catch (error) {
    throw errorAt(0, messageOf(error));
  }

  const result = validate(schema, value ?? {});
  if (result.ok) return result.value;

  // A mistyped key also shows up as a missing one; the typo is the one to name.
  const error = result.errors.find(({ message }) => message.includes('known field')) ?? result.errors[0];
  if (!error) throw errorAt(0, result.message);
  const hasColon = error.message === 'must be text' && isMap(document.getIn(error.path, true));
  const advice = hasColon ? '. If it holds a colon, put it in quotes.' : '';
  throw errorAt(offsetOf(document, error.path), describeFieldError(error) + advice);
}

function isBlank(document: Document, topLevelKey: unknown): boolean {
  const node = isMap(document.contents) ? document.get(topLevelKey, true) : undefined;
  return isScalar(node) && node.source === '';
}

function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;

  const parentPath = path.slice(0, -1);
  const parent = parentPath.length > 0 ? document.getIn(parentPath, true) : document.contents;
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, parentPath);
}
