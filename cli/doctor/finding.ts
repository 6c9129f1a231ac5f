import { colour, indented, plain } from '../terminal.ts';

export interface Finding {
  name: string;
  /** With a warning HULA runs and does less. With an error it does not do its job. */
  level: 'ok' | 'warning' | 'error';
  detail: string;
  fix?: string;
}

const MARKS = { ok: colour.green('✓'), warning: colour.yellow('!'), error: colour.red('✗') };

export function renderFinding({ name, level, detail, fix }: Finding): string {
  return `${MARKS[level]} ${name}: ${plain(detail)}${fix ? `\n${indented(fix, 4)}` : ''}`;
}
