import { z } from 'zod';
import { validate } from '../../../contracts/validation.ts';
import { InputError } from '../../system/errors.ts';
import { keyOf, type Warn } from './rows.ts';
import { readTable } from './table.ts';

export interface Layout<T> {
  /** What a row is, for messages. */
  noun: string;
  schema: z.ZodType<T>;
  /** Each field's name, with the other names that it goes by, the best first. */
  columns: Record<string, string[]>;
  /** The fields by which a header is known. */
  needed: string[];
  /** Of two rows that are equal in this, the first counts. */
  identity(record: T): string;
}

/** A number where a name is expected is that name. */
export const asText = z
  .unknown()
  .optional()
  .transform((value) => (['number', 'bigint'].includes(typeof value) ? String(value) : (value ?? undefined)));

export const optionalText = asText.pipe(z.string().default(''));

/** Reads the rows of a file that fit a layout. It fails only if none does. */
export async function readRecords<T>(path: string, layout: Layout<T>, warn: Warn): Promise<T[]> {
  const keysOf = (field: string): string[] => [field, ...(layout.columns[field] ?? [])].map(keyOf);
  const { rows, problems } = await readTable(path, {
    matches: (keys) => layout.needed.every((field) => keysOf(field).some((key) => keys.includes(key))),
    ifMissing: `has no header row with ${layout.needed.join(', ')}.`,
  });

  const records = new Map<string, { record: T; place: string }>();
  for (const { place, fields } of rows) {
    // Jira's JSON keeps all but the key one level down.
    const all: Record<string, unknown> = { ...Object(fields.fields), ...fields };
    const named = Object.keys(layout.columns).map((field) => [
      field,
      keysOf(field)
        .map((key) => all[key])
        .find((value) => value !== undefined),
    ]);
    const result = validate(layout.schema, Object.fromEntries(named));
    const earlier = result.ok && records.get(layout.identity(result.value));
    if (!result.ok) problems.push(`${place}: ${result.message}`);
    else if (earlier) problems.push(`${place}: repeats the ${layout.noun} of ${earlier.place}`);
    else records.set(layout.identity(result.value), { record: result.value, place });
  }

  if (records.size === 0)
    throw new InputError(`${path}: holds no ${layout.noun}. ${problems[0] ?? ''}`.trim());
  for (const problem of problems) warn(`${path}, ${problem}`);
  return [...records.values()].map(({ record }) => record);
}
