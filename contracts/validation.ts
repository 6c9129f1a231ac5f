import type { z } from 'zod';

export interface FieldError {
  path: PropertyKey[];
  field: string;
  message: string;
}

export type Validated<T> = { ok: true; value: T } | { ok: false; message: string; errors: FieldError[] };

const MISSING = 'is required';
const SHOWN_ERRORS = 5;
const SHOWN_FIELD_LENGTH = 100;

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

/** Validates a value against a schema, and formats each error as `field: what is wrong`. */
export function validate<T>(schema: z.ZodType<T>, input: unknown): Validated<T> {
  const result = schema.safeParse(input, { error: plainMessage });
  if (result.success) return { ok: true, value: result.data };

  const errors = result.error.issues.flatMap((issue) => toFieldErrors(issue, [])).slice(0, SHOWN_ERRORS);
  return { ok: false, errors, message: errors.map(describeFieldError).join('; ') };
}

export function describeFieldError({ field, message }: FieldError): string {
  return field ? `${field}: ${message}` : message;
}

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined && issue.path?.length && issue.code !== 'custom') return MISSING;
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'too_big':
      if (issue.origin === 'string') return `is longer than the limit of ${issue.maximum} characters`;
      if (issue.origin === 'array') return `has more than the limit of ${issue.maximum} entries`;
      return `must be at most ${issue.maximum}`;
    case 'too_small':
      if (issue.origin === 'string' || issue.origin === 'array')
        return issue.minimum > 1
          ? `needs at least ${issue.minimum} ${issue.origin === 'array' ? 'entries' : 'characters'}`
          : 'must not be empty';
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    default:
      return undefined;
  }
}

function toFieldErrors(issue: z.core.$ZodIssue, parent: PropertyKey[]): FieldError[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.slice(0, SHOWN_ERRORS).map((key) => fieldError([...path, key], 'is not a known field'));
  }
  if (issue.code === 'invalid_union' && issue.message !== MISSING) {
    // Report the errors of the union member whose type matches the input.
    const isWrongType = (inner: z.core.$ZodIssue): boolean =>
      inner.code === 'invalid_type' && inner.path.length === 0;
    const meant = issue.errors.find((errors) => !errors.some(isWrongType)) ?? issue.errors[0];
    if (meant) return meant.flatMap((inner) => toFieldErrors(inner, path));
  }
  return [fieldError(path, issue.message)];
}

function fieldError(path: PropertyKey[], message: string): FieldError {
  return { path, field: path.map(String).join('.').slice(0, SHOWN_FIELD_LENGTH), message };
}
