import { mkdirSync } from 'node:fs';
import { InputError, messageOf } from '../../lib/system/errors.ts';
import { inform, plain } from '../terminal.ts';

const BAR_WIDTH = 24;
const CLEAR_LINE = '\r\u001b[K';

/** A bar on a terminal, and a line for each tenth in a log. Warnings go above it, and are kept. */
export class Progress {
  readonly warnings: string[] = [];
  private tenth = -1;

  readonly warn = (problem: string): void => {
    this.warnings.push(problem);
    inform(`${process.stderr.isTTY ? CLEAR_LINE : ''}warning: ${plain(problem)}`);
  };

  readonly show = (done: number, total: number, detail = ''): void => {
    const share = total === 0 ? 1 : done / total;
    const line =
      `[${'#'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '.')}] ${done}/${total} ${detail}`.trim();
    if (process.stderr.isTTY)
      process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
    else if (Math.floor(share * 10) > this.tenth) inform(line);
    this.tenth = Math.floor(share * 10);
  };

  end(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}

/** Before the work, so that it is not lost for want of a place. */
export function makeOutputFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new InputError(`--out: ${folder} cannot be made a folder: ${messageOf(error)}`);
  }
}
