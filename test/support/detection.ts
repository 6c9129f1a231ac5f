import { detect } from '../../lib/environment/detect/index.ts';
import { readableText } from '../../lib/system/encoding.ts';

/** Detects a repository that is given as texts, or as values for JSON. */
export function detectIn(files, changed?) {
  const entries = new Map(
    Object.entries(files).map(([path, text]) => [
      path,
      typeof text === 'string' ? text : JSON.stringify(text),
    ]),
  );
  const readTexts = async (paths) =>
    new Map(paths.map((path) => [path, readableText(Buffer.from(entries.get(path)))]));
  return detect({ entries, readTexts } as never, changed);
}

export const runsOf = (commands) => commands.map(({ run }) => run);
export const testsOf = ({ checks }) => checks.filter(({ isTest }) => isTest);

/** A GitHub workflow with one job, of these steps and further keys. */
export function workflow(steps, job = {}) {
  const test = {
    'runs-on': 'ubuntu-latest',
    steps: steps.map((run) => (typeof run === 'string' ? { run } : run)),
    ...job,
  };
  return { '.github/workflows/ci.yml': { on: ['push'], jobs: { test } } };
}

export const NODE = { 'package.json': { scripts: { test: 'jest' }, devDependencies: { jest: '29' } } };
export const PYTHON = { 'requirements.txt': 'flask\n', 'app.py': '', 'tests/test_app.py': '' };
export const GO = { 'go.mod': 'module shop\n\ngo 1.24.2\n', 'main.go': '' };
