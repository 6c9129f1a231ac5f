import type { ChangedFile } from '../../contracts/content.ts';
import { count } from '../../contracts/wording.ts';
import { SYNTAX_CHECK } from '../config/schema.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { findSyntaxFaults, type SyntaxFault } from '../syntax/errors.ts';
import { languageOf } from '../syntax/parser.ts';
import { type CheckRun, skipped } from './result.ts';

/** JSON files that their readers allow comments and trailing commas in. */
const LOOSE_JSON = /(^|\/)([jt]sconfig[^/]*|\.vscode\/[^/]*|\.?devcontainer)\.json$/;

async function faultsIn(snapshot: Snapshot, path: string): Promise<SyntaxFault[] | undefined> {
  const text = languageOf(path) && !LOOSE_JSON.test(path) ? await snapshot.readText(path) : undefined;
  return text === undefined ? undefined : findSyntaxFaults(path, text);
}

/** The grammars flag some sound code too, so a file fails only if it has more faults than before. */
export async function checkSyntax(
  before: Snapshot,
  after: Snapshot,
  files: ChangedFile[],
): Promise<CheckRun> {
  const findings: string[] = [];
  let parsed = 0;

  for (const { path, from } of files) {
    const faults = await faultsIn(after, path);
    if (!faults) continue;
    parsed += 1;

    const old = faults.length > 0 ? ((await faultsIn(before, from ?? path)) ?? []) : [];
    if (faults.length <= old.length) continue;
    const fresh = faults.filter(({ message }) => !old.some((fault) => fault.message === message));
    findings.push(
      ...(fresh.length > 0 ? fresh : faults).map(({ line, message }) => `${path}:${line}: ${message}`),
    );
  }

  if (parsed === 0) return skipped(SYNTAX_CHECK, 'No changed file is in a language that HULA parses.');
  return {
    name: SYNTAX_CHECK,
    status: findings.length > 0 ? 'failed' : 'passed',
    summary:
      findings.length > 0 ? count(findings.length, 'new syntax error') : `${count(parsed, 'file')} parsed`,
    output: findings.join('\n'),
    findings: findings.length,
  };
}
