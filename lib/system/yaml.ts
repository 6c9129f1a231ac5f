import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { describeFieldError, validate } from '../../contracts/validation.ts';
import { InputError, messageOf } from './errors.ts';

/** Reads YAML or JSON against a schema. A fault is named with its file, line and key. */
export function parseYaml<T>(text: string, schema: z.ZodType<T>, fileName: string): T {
  const lineCounter = new LineCounter();
  const document = parseDocument(withoutPasteMarks(text), { lineCounter, prettyErrors: false, merge: true });
  const faultAt = (offset: number, message: string): InputError =>
    new InputError(`${fileName}, line ${Math.max(1, lineCounter.linePos(offset).line)}: ${message}`);

  const [syntaxError] = document.errors;
  if (syntaxError) throw faultAt(syntaxError.pos[0], syntaxError.message);

  let value: unknown;
  try {
    // A key with nothing under it is what commenting out its entries leaves behind.
    value = document.toJS({
      reviver: (key, entry) => (entry === null && isBlank(document, key) ? undefined : entry),
    });
  } catch (error) {
    throw faultAt(0, messageOf(error));
  }

  const result = validate(schema, value ?? {});
  if (result.ok) return result.value;

  // A mistyped key also shows up as a missing one; the typing fault is the one to name.
  const error = result.errors.find(({ message }) => message.includes('known field')) ?? result.errors[0];
  throw faultAt(offsetOf(document, error?.path ?? []), error ? describeFieldError(error) : result.message);
}

/** Text from a web page or a chat brings no-break spaces and a code fence along. Lines keep their numbers. */
function withoutPasteMarks(text: string): string {
  return text
    .replace(/^(\s*)```\w*(\n.*\n)```\s*$/s, '$1$2')
    .replace(/^[ \u00a0-]*(?:[\w"]+:[ \u00a0]*)?/gm, (start) => start.replaceAll('\u00a0', ' '));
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
