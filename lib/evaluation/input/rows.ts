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

/** Told of each row or file that is passed over. */
export type Warn = (problem: string) => void;

/** Reads `0.5`, `0,5`, `1,234.5`, `1.234,5`, `1 234` and `61%`. A lone comma before three digits groups thousands. */
export function toNumber(value: unknown): number | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return Number(value);
  const text = String(value ?? '')
    .replace(/[\s'’%]|^#/g, '')
    .replace('−', '-');
  const isGrouped = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(text);
  const hasDecimalComma = !isGrouped && /,|\..*\./.test(text);
  const plain = hasDecimalComma ? text.replaceAll('.', '').replace(',', '.') : text.replaceAll(',', '');
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : undefined;
}
