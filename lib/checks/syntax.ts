import type { ChangedFile, Finding } from '../../contracts/content.ts';
import { count, describeFinding } from '../../contracts/wording.ts';
import { SYNTAX_CHECK } from '../config/schema.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { findNewFaults } from '../syntax/errors.ts';
import { languageOf } from '../syntax/parser.ts';
import { type CheckRun, skipped } from './result.ts';

export async function checkSyntax(
  before: Snapshot,
  after: Snapshot,
  files: ChangedFile[],
): Promise<CheckRun> {
  const findings: Finding[] = [];
  let parsed = 0;

  for (const { path, from } of files.filter((file) => languageOf(file.path))) {
    const fresh = await findNewFaults(path, await before.readText(from ?? path), await after.readText(path));
    if (!fresh) continue;
    parsed += 1;
    findings.push(...fresh.map((fault) => ({ ...fault, path, test: null })));
  }

  if (parsed === 0) return skipped(SYNTAX_CHECK, 'No changed file is in a language that HULA parses.');
  return {
    name: SYNTAX_CHECK,
    status: findings.length > 0 ? 'failed' : 'passed',
    summary:
      findings.length > 0 ? count(findings.length, 'new syntax error') : `${count(parsed, 'file')} parsed`,
    output: findings.map(describeFinding).join('\n'),
    findings,
    isParsed: true,
  };
}
