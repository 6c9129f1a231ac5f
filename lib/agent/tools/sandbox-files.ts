import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { type GrepRunner, splitRows } from '../../git/grep.ts';
import { shellWord } from '../../system/shell.ts';
import { showEnds } from './long-results.ts';
import { REOPENED } from './shell.ts';
import { type Observation, sandboxOf, type ToolContext, ToolRefused } from './tool.ts';

const MOST_BYTES = 20 * 1024 * 1024;
const BACKGROUND_CHARACTERS = 1_000;
const EXIT = { noMatch: 1, missing: 100, folder: 101 };

/** Splits a glob into the folder before its first wildcard, and the rest. */
export function splitGlob(glob: string): { folder: string; rest: string } {
  const wildcard = glob.search(/[*?{]/);
  if (wildcard < 0) return { folder: glob, rest: '' };
  const slash = glob.lastIndexOf('/', wildcard);
  return { folder: glob.slice(0, Math.max(slash, 0)), rest: glob.slice(slash + 1) };
}

/**
 * Files that the sandbox has and the tree lacks, such as dependencies. Commands read them, so a path or a
 * link reaches no further than the shell does.
 */
export class SandboxFiles {
  private tree: string;
  /** What the shell would have told the model. */
  private readonly notes: string[] = [];

  constructor(private readonly context: ToolContext) {
    this.tree = context.files.treeish;
  }

  /** What is left for the result itself. */
  get room(): number {
    return this.context.room - this.notes.join('\n').length - 1;
  }

  withNotes(seen: Observation): Observation {
    const isChanged = this.tree !== this.context.files.treeish;
    return { ...seen, text: [seen.text, ...this.notes].join('\n'), ...(isChanged && { tree: this.tree }) };
  }

  /** A file's bytes, or the names in a folder. */
  async read(path: string): Promise<Buffer | string[] | undefined> {
    const script = `if [ -d "$path" ]; then ls -ApL -- "$path" 2>/dev/null; exit ${EXIT.folder}; fi; cat -- "$path"`;
    const result = await this.run(path, script, EXIT.folder);
    return result?.code === EXIT.folder ? `${result.output}`.split('\n').filter(Boolean) : result?.output;
  }

  /** A file that a command has left in its temporary folder. */
  async readTemporary(name: string): Promise<Buffer | undefined> {
    return (await this.run('.', `cat -- "\${TMPDIR:-/tmp}"/${shellWord(name)}`, 0))?.output;
  }

  /** The files under a folder, with the folder in their paths. */
  async list(folder: string): Promise<string[]> {
    const result = await this.run(folder, 'cd -- "$path" 2>/dev/null && find . ! -type d 2>/dev/null', 1);
    const paths = `${result?.output ?? ''}`.split('\n').filter(Boolean);
    return paths.map((path) => posix.join(folder, path)).sort();
  }

  /** Searches a file or a folder. */
  grepIn(path: string): GrepRunner {
    return async (flags, pattern, paths) => {
      const words = (all: string[]): string => all.map(shellWord).join(' ');
      const grep = `git --literal-pathspecs grep --no-index ${words([...flags, '-e', pattern])} --`;
      const inFolder = `cd -- "$path" && ${grep} ${words(paths.map((file) => posix.relative(path, file)))}`;
      const inFile = `cd -- "$(dirname -- "$path")" && ${grep} "\${path##*/}"`;
      const script = `if [ -d "$path" ]; then echo folder:; ${inFolder}; else echo file:; ${inFile}; fi`;
      const result = await this.run(path, script, EXIT.noMatch);
      if (!result) throw new ToolRefused(`There is no file or folder ${path}.`);

      const output = result.output.toString();
      const folder = output.startsWith('folder:') ? path : posix.dirname(path);
      return splitRows(output).map(([file = '', ...fields]) => [posix.join(folder, file), ...fields]);
    };
  }

  /** Runs a script with `$path` set, if that exists. */
  private async run(
    path: string,
    script: string,
    alsoFine: number,
  ): Promise<{ code: number; output: Buffer } | undefined> {
    const marker = randomUUID();
    const word = path.startsWith('~/') ? `~/${shellWord(path.slice(2))}` : shellWord(path);
    const guarded = `path=${word}; [ -e "$path" ] || exit ${EXIT.missing}; ${script}`;
    // A shell's output is text. gzip's checksum also shows whether a background process wrote into it.
    const command = `echo ${marker}; { (${guarded}) 2>&1; printf %03d $?; } | head -c ${MOST_BYTES} | gzip -1 | base64; echo ${marker}`;
    const { output, ending, tree, isReopened } = await sandboxOf(this.context).shell(
      this.tree,
      command,
      '1m',
    );
    this.tree = tree;

    const [before = '', packed = '', after] = output.split(`${marker}\n`);
    if (after === undefined) throw new ToolRefused(`The command that reads ${path} ${ending}.`);
    const printed = (before + after).trim();
    if (printed)
      this.notes.push(
        `Background processes printed:\n${await showEnds(this.context, printed, BACKGROUND_CHARACTERS)}`,
      );
    if (isReopened) this.notes.push(REOPENED);

    const bytes = await promisify(gunzip)(Buffer.from(packed, 'base64'), {
      maxOutputLength: MOST_BYTES - 1,
    }).catch(() => {
      throw new ToolRefused(
        `${path} gives too much to read at once, or a background process printed into it. Use the shell.`,
      );
    });
    const [result, code] = [bytes.subarray(0, -3), Number(`${bytes.subarray(-3)}`)];
    if (code === EXIT.missing) return undefined;
    if (code !== 0 && code !== alsoFine)
      throw new ToolRefused(`${path} could not be read: ${`${result}`.slice(-500).trim()}`);
    return { code, output: result };
  }
}
