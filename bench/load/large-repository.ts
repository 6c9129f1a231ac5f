import { mkdirSync } from 'node:fs';
import { git } from '../../lib/git/run.ts';
import { sha256 } from '../../lib/system/hash.ts';

/** As in Django. */
const [FILES, FOLDERS] = [6_700, 3_200];
const NAMES = 40_000;

function nameOf(seed: string): string {
  return `value_${sha256(String(Number.parseInt(sha256(seed).slice(0, 8), 16) % NAMES)).slice(0, 8)}`;
}

/** One file in twenty is long. */
function moduleText(file: number): string {
  const functions = Array.from({ length: file % 20 === 0 ? 50 + (file % 400) : 12 }, (_, index) => {
    const [name, other] = [nameOf(`${file} ${index}`), nameOf(`${index} ${file} other`)];
    return [
      `def ${name}(request, options=None):`,
      `    """Returns what ${other} gives for the request, with the options applied."""`,
      `    result = ${other}(request)`,
      '    if options:',
      '        result.update(options)',
      '    return result\n',
    ].join('\n');
  });
  return functions.join('\n\n');
}

/** A bare repository with as many files, folders and bytes as Django. */
export async function makeLargeRepository(cwd: string): Promise<void> {
  mkdirSync(cwd);
  await git(['init', '--bare', '--initial-branch=main'], { cwd });
  const files = Array.from({ length: FILES }, (_, file) => {
    const [folder, text] = [file % FOLDERS, moduleText(file)];
    return `M 100644 inline app${folder % 40}/part${folder}/module${file}.py\ndata ${text.length}\n${text}\n`;
  });
  const commit = 'commit refs/heads/main\ncommitter HULA <hula@localhost> 0 +0000\ndata 0\n';
  await git(['fast-import', '--quiet'], { cwd, input: commit + files.join('') });
}
