import { isBlank } from './lines.ts';

export type Reindent = (line: string) => string;

/** The model's indentation in columns is multiplied by `scale` and moved by `shift`. */
interface Mapping {
  tabWidth: number;
  scale: number;
  shift: number;
}

function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

function columnsOf(line: string, tabWidth: number): number {
  return indentOf(line).replaceAll('\t', ' '.repeat(tabWidth)).length;
}

/** The commonest step by which lines go deeper, in spaces. */
function stepOf(lines: string[]): number | undefined {
  const depths = lines
    .filter((line) => !isBlank(line) && !line.startsWith('\t'))
    .map((line) => columnsOf(line, 0));
  const steps = depths.slice(1).map((depth, index) => depth - (depths[index] ?? 0));
  const uses = (step: number): number => steps.filter((other) => other === step).length;
  return [4, 2, 3, 8].filter((step) => uses(step) > 0).sort((a, b) => uses(b) - uses(a))[0];
}

/** Whether the lines are indented by tabs alone, by spaces alone, or give no one answer. */
function styleOf(lines: string[]): 'tabs' | 'spaces' | undefined {
  const hasTabs = lines.some((line) => /^\t+ *\S/.test(line));
  const hasSpaces = lines.some((line) => /^ {2,}[^\s*]/.test(line));
  if (hasTabs === hasSpaces) return undefined;
  return hasTabs ? 'tabs' : 'spaces';
}

function writer({ tabWidth, scale, shift }: Mapping, usesTabs: boolean): Reindent {
  return (line) => {
    if (isBlank(line)) return '';
    const columns = Math.max(0, Math.round(columnsOf(line, tabWidth) * scale) + shift);
    const tabs = usesTabs ? Math.floor(columns / tabWidth) : 0;
    return '\t'.repeat(tabs) + ' '.repeat(columns - tabs * tabWidth) + line.slice(indentOf(line).length);
  };
}

/**
 * Finds the one rule that turns the model's indentation into the file's on every matched line, and
 * gives it for the new lines. With no such rule, the lines are nested differently and do not match.
 */
export function findReindent(
  search: string[],
  replace: string[],
  found: string[],
  file: string[],
): Reindent | undefined {
  const pairs = search.flatMap((line, index) => (isBlank(line) ? [] : [[line, found[index] ?? ''] as const]));
  const isAsInFile = pairs.every(([sent, real]) => indentOf(sent) === indentOf(real));
  const isIndented = pairs.some(([sent]) => indentOf(sent) !== '');
  const style = styleOf(found) ?? styleOf(file);
  const sentStyle = styleOf([...search, ...replace]);
  // A recipe in a makefile needs its tab, so unindented context never turns tabs into spaces.
  if (isAsInFile && (isIndented || style !== 'tabs' || sentStyle !== 'spaces')) return (line) => line;

  const sentStep = stepOf(replace) ?? stepOf(search);
  const fileStep = stepOf(file);
  const widths = [...new Set([(style === 'tabs' ? sentStep : fileStep) ?? 4, 4, 2, 8])];
  const scales = style !== 'tabs' && sentStep && sentStep < 8 && fileStep ? [fileStep / sentStep, 1] : [1];

  const mappings = scales
    .flatMap((scale) => widths.map((tabWidth) => ({ tabWidth, scale })))
    .flatMap(({ tabWidth, scale }): Mapping[] => {
      const shifts = new Set(
        pairs.map(([sent, real]) => columnsOf(real, tabWidth) - columnsOf(sent, tabWidth) * scale),
      );
      const [shift = 0] = shifts;
      return shifts.size === 1 && Number.isInteger(shift) ? [{ tabWidth, scale, shift }] : [];
    });
  const mapping = mappings.find(({ shift }) => shift === 0) ?? mappings[0];
  return mapping && writer(mapping, style === 'tabs');
}
