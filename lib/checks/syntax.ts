import { setImmediate as yieldToHeartbeat } from 'node:timers/promises';
import type { ChangedFile, Finding } from '../../contracts/content.ts';
import { count, describeFinding } from '../../contracts/wording.ts';
import { SYNTAX_CHECK } from '../config/repo-schema.ts';
import { CONFLICT_MARKER } from '../git/merge.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { findNewSyntaxErrors, hasKnownSyntax } from '../syntax/errors.ts';
import { type CheckRun, skipped } from './result.ts';

export async function checkSyntax(
  before: Snapshot,
  after: Snapshot,
  files: ChangedFile[],
): Promise<CheckRun> {
  const findings: Finding[] = [];
  let parsed = 0;

  const texts = await after.readTexts(files.map(({ path }) => path));
  const oldTexts = await before.readTexts(files.map(({ path, from }) => from ?? path));
  for (const { path, from } of files) {
    await yieldToHeartbeat();
    const text = texts.get(path);
    const marker = text?.split('\n').findIndex((line) => CONFLICT_MARKER.test(line)) ?? -1;
    if (!hasKnownSyntax(path) && marker < 0) continue;

    const old = oldTexts.get(from ?? path);
    const isConflicted = marker >= 0 && !CONFLICT_MARKER.test(old ?? '');
    const fresh = isConflicted
      ? [{ line: marker + 1, message: 'a merge conflict is not resolved' }]
      : await findNewSyntaxErrors(path, old, text);
    if (!fresh) continue;
    parsed += 1;
    findings.push(...fresh.map((error) => ({ ...error, path, test: null })));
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
