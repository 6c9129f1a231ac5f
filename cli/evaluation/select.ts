import { z } from 'zod';
import { mergeLeaderboards, pickProjects } from '../../lib/evaluation/selection.ts';
import { toCsv } from '../../lib/system/csv.ts';
import { InputError } from '../../lib/system/errors.ts';
import { checked } from '../options.ts';
import { plain, print, printJson } from '../terminal.ts';
import { Progress } from './progress.ts';

interface Options {
  atLeast?: number;
  above?: 'median' | 'q3';
  json?: boolean;
}

export async function select(files: string[], { atLeast, above, json }: Options): Promise<void> {
  const { warn } = new Progress();
  const printCsv = (csv: string): void => print(plain(csv.trimEnd()));
  if (atLeast === undefined) {
    if (above) throw new InputError('--above: needs --at-least.');
    const models = await mergeLeaderboards(files, warn);
    return json ? printJson({ models }) : printCsv(toCsv(['rank', 'model', 'mean_rank', 'boards'], models));
  }

  const [file = '', ...others] = files;
  if (others.length > 0) throw new InputError('--at-least: takes one table of projects.');
  const projects = await pickProjects(
    file,
    above === 'q3' ? 0.75 : 0.5,
    checked('--at-least', z.int().min(1), atLeast),
    warn,
  );
  return json ? printJson({ projects }) : printCsv(toCsv(['project', 'metrics_above', 'metrics'], projects));
}
