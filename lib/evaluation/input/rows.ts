export interface Row {
  /** Such as `line 12`. */
  place: string;
  /** By `keyOf` their names. */
  fields: Record<string, unknown>;
}

/** A row that cannot be read is named among the problems, and costs no other. */
export interface Table {
  rows: Row[];
  problems: string[];
}

/** The same for `Issue key`, `issue_key` and `ISSUEKEY`. */
export function keyOf(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '') || name.trim();
}

/** Called for each row or file that is skipped. */
export type Warn = (problem: string) => void;

const DECIMAL_POINT = /^[-+]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const DECIMAL_COMMA = /^[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[-+]?\d+)?$/i;

function bare(value: unknown): string {
  return String(value ?? '')
    .normalize('NFKC')
    .replace(/[\s'’%\p{Sc}]|^#/gu, '')
    .replace('−', '-')
    .replace(/^\((.*)\)$/, '-$1');
}

/** `1,234` can mean two things. Where the values show that commas are decimal, they are; otherwise they group thousands. */
export function numberReaderFor(values: unknown[]): (value: unknown) => number | undefined {
  const fitsOnly = (form: RegExp, other: RegExp): number =>
    values.map(bare).filter((text) => form.test(text) && !other.test(text)).length;
  const prefersComma = fitsOnly(DECIMAL_COMMA, DECIMAL_POINT) > fitsOnly(DECIMAL_POINT, DECIMAL_COMMA);

  return (value) => {
    if (typeof value === 'number') return value;
    const text = bare(value);
    if (DECIMAL_COMMA.test(text) && (prefersComma || !DECIMAL_POINT.test(text)))
      return Number(text.replaceAll('.', '').replace(',', '.'));
    return DECIMAL_POINT.test(text) ? Number(text.replaceAll(',', '')) : undefined;
  };
}

export const toNumber = numberReaderFor([]);
